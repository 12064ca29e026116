package demo;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/**
 * Usage: demo.Recompile TURNS MILLISECONDS. Two methods of one shape take turns, each in a thread of
 * its own name. After its turn a method's compiled code is thrown away, so the other may get its place.
 */
public class Recompile {
    static final MutableCallSite ODD_SITE = new MutableCallSite(factor()), EVN_SITE = new MutableCallSite(factor());
    static final MethodHandle ODD_FACTOR = ODD_SITE.dynamicInvoker(), EVN_FACTOR = EVN_SITE.dynamicInvoker();
    static long sink;

    static MethodHandle factor() {
        return MethodHandles.constant(int.class, 31);
    }

    static class Odd {
        static long work(long state, int rounds) throws Throwable {
            for (int factor = (int) ODD_FACTOR.invokeExact(); rounds > 0; rounds--) state = state * factor + (state >>> 7);
            return state;
        }
    }

    static class Evn {
        static long work(long state, int rounds) throws Throwable {
            for (int factor = (int) EVN_FACTOR.invokeExact(); rounds > 0; rounds--) state = state * factor + (state >>> 7);
            return state;
        }
    }

    static void takeTurn(boolean odd, long nanoseconds) {
        try {
            for (int i = 0; i < 20_000; i++) sink += odd ? Odd.work(i, 3) : Evn.work(i, 3);
            for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end; )
                sink += odd ? Odd.work(1, 100_000) : Evn.work(1, 100_000);
        } catch (Throwable failure) {
            throw new IllegalStateException(failure);
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
            boolean odd = Integer.bitCount(i) % 2 == 1;
            Thread thread = new Thread(() -> takeTurn(odd, Long.parseLong(arguments[1]) * 1_000_000), odd ? "Odd" : "Evn");
            thread.start();
            thread.join();
            (odd ? ODD_SITE : EVN_SITE).setTarget(factor());
            System.gc();
            System.gc();
        }
    }
}
