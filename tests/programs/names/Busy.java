// usage: java Busy SECONDS
// Prints its pid, and then spends that long in compiled methods, three calls deep.
public class Busy {
    static int inner(int value) {
        for (int i = 0; i < 20_000; i++)
            value = (value * 31 + i) ^ (value >>> 7);
        return value;
    }

    static int middle(int value) {
        return inner(value) + Integer.toString(value).length();
    }

    static int outer(int value) {
        for (int i = 0; i < 10; i++)
            value = middle(value);
        return value;
    }

    public static void main(String[] arguments) {
        System.out.println(ProcessHandle.current().pid());
        long end = System.nanoTime() + (long) (Double.parseDouble(arguments[0]) * 1e9);
        int value = 1;
        while (System.nanoTime() < end)
            value = outer(value);
    }
}
