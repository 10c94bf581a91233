public class Hot {
    static int mix(int sum, int value) {
        return sum * 31 + (value ^ (sum >>> 7));
    }

    static int hotLoop(int[] values) {
        int sum = 1;
        for (int value : values) {
            sum = mix(sum, value);
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] values = new int[100000];
        int total = 0;
        for (int round = 0; round < 4000; round++) {
            values[round] = round;
            total += hotLoop(values);
        }
        System.out.println(total);
    }
}
