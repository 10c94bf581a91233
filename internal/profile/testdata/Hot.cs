using System.Runtime.CompilerServices;

static class Hot
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int HotLoop(int[] values)
    {
        int sum = 1;
        foreach (int value in values)
            sum = sum * 31 + (value ^ (sum >>> 7));
        return sum;
    }

    static void Main()
    {
        var values = new int[100000];
        int total = 0;
        for (int round = 0; round < 4000; round++)
        {
            values[round] = round;
            total += HotLoop(values);
        }
        System.Console.WriteLine(total);
    }
}
