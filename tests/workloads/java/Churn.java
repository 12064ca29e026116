package demo;

import java.lang.invoke.MethodHandles;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;

/**
 * Usage: demo.Churn SECONDS ROUNDS [NAMES]. Loads, runs and unloads classes that differ only in name, so
 * that each takes the addresses of the last. Names begin with Odd or Evn, as does the name of the
 * thread that runs them, which shows whether a sample got another class's name. Each side's
 * names repeat after NAMES classes. With -Dbystanders=true, the class path's loader also gets
 * classes of the same shape, which begin with Not and never run.
 */
public class Churn extends ClassLoader {
    static String readTemplate() throws java.io.IOException {
        byte[] bytes = Churn.class.getResourceAsStream("Churn$Template000.class").readAllBytes();
        return new String(bytes, StandardCharsets.ISO_8859_1);
    }

    static byte[] rename(String template, String name) {
        return template.replace("Template000", name).getBytes(StandardCharsets.ISO_8859_1);
    }

    static Runnable define(String template, String name) throws ReflectiveOperationException {
        byte[] bytes = rename(template, name);
        return (Runnable) new Churn().defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
    }

    public static void main(String[] arguments) throws Exception {
        String template = readTemplate();
        var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        int names = arguments.length > 2 ? Integer.parseInt(arguments[2]) : Integer.MAX_VALUE;
        System.setProperty("rounds", arguments[1]);
        for (int i = 0; system.getProcessCpuTime() < Double.parseDouble(arguments[0]) * 1e9; i++) {
            String side = Integer.bitCount(i) % 2 == 1 ? "Odd" : "Evn";
            Thread thread = new Thread(define(template, side + (10_000_000 + i % names)), side);
            thread.start();
            thread.join();
            thread = null;
            System.gc();
            if (Boolean.getBoolean("bystanders")) MethodHandles.lookup().defineClass(rename(template, "Not" + (10_000_000 + i)));
        }
    }

    public static class Template000 implements Runnable {
        public static long sink;

        public void run() {
            long state = 1;
            for (int i = Integer.getInteger("rounds"); i > 0; i--) state = state * 31 + (state >>> 7);
            sink = state;
        }
    }
}
