public class Stages {
    static int join(int[] values) {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < 512; i++) {
            line.append((char) ('a' + (values[i] & 15)));
        }
        return line.length();
    }

    static int checksum(int[] values) {
        int sum = 1;
        for (int pass = 0; pass < 8; pass++) {
            for (int value : values) {
                sum = sum * 31 + (value ^ (sum >>> 7));
            }
        }
        return sum;
    }

    public static void main(String[] args) {
        int[] values = new int[4096];
        int total = 0;
        for (int round = 0; round < 8000; round++) {
            values[round % 4096] = total;
            total += join(values) + checksum(values);
        }
        System.out.println(total);
    }
}
