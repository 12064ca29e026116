package demo;

import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;

/**
 * Usage: demo.Redefine SECONDS ROUNDS, as its own agent. Redefines two classes of one shape again
 * and again, so that each takes the addresses of the other's old bytecode and compiled code, while
 * no class loader comes or goes. Each runs in a thread of its own name. With -Dnogc=true, only
 * the redefinitions themselves free old code.
 */
public class Redefine {
    static Instrumentation instrumentation;
    public static long sink;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    public static void main(String[] arguments) throws Exception {
        var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        System.setProperty("rounds", arguments[1]);
        for (int i = 0; system.getProcessCpuTime() < Double.parseDouble(arguments[0]) * 1e9; i++) {
            Runnable side = Integer.bitCount(i) % 2 == 1 ? new Odd() : new Evn();
            String name = side.getClass().getSimpleName();
            byte[] bytes = Redefine.class.getResourceAsStream("Redefine$" + name + ".class").readAllBytes();
            instrumentation.redefineClasses(new ClassDefinition(side.getClass(), bytes));
            Thread thread = new Thread(side, name);
            thread.start();
            thread.join();
            if (!Boolean.getBoolean("nogc")) System.gc();
        }
    }

    static class Odd implements Runnable {
        public void run() {
            long state = 1;
            for (int i = Integer.getInteger("rounds"); i > 0; i--) state = state * 31 + (state >>> 7);
            sink = state;
        }
    }

    static class Evn implements Runnable {
        public void run() {
            long state = 1;
            for (int i = Integer.getInteger("rounds"); i > 0; i--) state = state * 31 + (state >>> 7);
            sink = state;
        }
    }
}
