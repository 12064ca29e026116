package demo;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Works in a virtual thread, which leaves its outer frames on the heap each time that it yields. */
public class Resumed {
    static void inner() {
        Thread.yield();
        Shapes.light();
    }

    static void middle() {
        inner();
    }

    static void outer() {
        for (int i = 0; i < 3000; i++) middle();
    }

    public static void main(String[] arguments) throws Exception {
        // By reflection, so that release 17 can compile this too.
        var pool = (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        pool.submit(Resumed::outer).get();
        Thread.sleep(500);
    }
}
