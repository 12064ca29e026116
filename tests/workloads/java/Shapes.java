package demo;

import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Random;
import java.util.zip.Deflater;

/** Usage: demo.Shapes SHAPE SECONDS [GATE]. Given a gate, it waits until that file exists. */
public class Shapes {
    static long sink;
    static Object[] kept = new Object[200_000];

    static long spin(long state, int rounds) {
        for (int i = 0; i < rounds; i++) state = state * 6364136223846793005L + (state >>> 7); // HOT
        return state;
    }

    static void heavy() {
        sink = spin(sink + 1, 150_000 + (int) (sink >>> 33) % 300_000);
    }

    static void light() {
        sink = spin(sink + 1, 50_000 + (int) (sink >>> 33) % 100_000);
    }

    /** The turns vary in length, or they could keep step with the timer. */
    static void split() {
        heavy();
        light();
    }

    /** All calls and returns, so that many samples find a frame half built. */
    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static void compress(byte[] input) {
        Deflater deflater = new Deflater(9);
        deflater.setInput(input);
        deflater.finish();
        while (!deflater.finished()) deflater.deflate(new byte[4096]);
        deflater.end();
    }

    static void copy(byte[] input, byte[] output) {
        for (int i = 0; i < 200; i++) System.arraycopy(input, i, output, 0, input.length - 200);
    }

    /** The stub for Math.pow has unused words in its frame, where fibonacci's frames have been. */
    static void raise() {
        for (int i = 1; i < 10_000; i++) sink += fibonacci(5) + (long) Math.pow(i, 1.3);
    }

    /** Its name is one character from beyond U+FFFF. */
    static void \ud842\udfb7() {
        heavy();
    }

    static void allocate() {
        for (int i = 0; i < kept.length; i++) kept[i] = new int[8];
        System.gc();
    }

    static void sort(Random random) {
        String[] words = random.ints(3000).mapToObj(Integer::toString).toArray(String[]::new);
        Arrays.sort(words, (a, b) -> a.compareToIgnoreCase(b));
        sink += String.format("%s%s", words[0], words[1]).replaceAll("[0-4]+", "").length();
    }

    public static void main(String[] arguments) throws InterruptedException {
        var threads = ManagementFactory.getThreadMXBean();
        Random random = new Random(1);
        byte[] input = new byte[1 << 16], output = new byte[1 << 16];
        for (int i = 0; i < input.length; i++) input[i] = (byte) random.nextInt(8);
        System.out.println("ready");
        while (arguments.length > 2 && !new File(arguments[2]).exists()) Thread.sleep(20);
        double end = threads.getCurrentThreadCpuTime() + Double.parseDouble(arguments[1]) * 1e9;
        for (int round = 0; threads.getCurrentThreadCpuTime() < end; round++) {
            switch (arguments[0]) {
                case "split" -> split();
                case "calls" -> sink += fibonacci(25);
                case "native" -> compress(input);
                case "stub" -> copy(input, output);
                case "math" -> raise();
                case "wide" -> \ud842\udfb7();
                case "library" -> sort(random);
                case "garbage" -> {
                    if (round == 10) return;
                    allocate();
                }
                default -> throw new IllegalArgumentException(arguments[0]);
            }
        }
        // This loop may be compiled at any moment, and code can be read only while its JVM is there.
        Thread.sleep(500);
    }
}
