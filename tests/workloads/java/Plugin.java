package demo;

import java.net.URL;
import java.net.URLClassLoader;

/**
 * Usage: demo.Plugin. Runs a class of a loader of its own, which allocates enough for dozens of
 * collections a second, while other loaders appear.
 */
public class Plugin implements Runnable {
    public static Object sink;

    static Runnable load() throws ReflectiveOperationException {
        URL[] path = {Plugin.class.getProtectionDomain().getCodeSource().getLocation()};
        return (Runnable) new URLClassLoader(path, null).loadClass("demo.Plugin").getConstructor().newInstance();
    }

    public static void main(String[] arguments) throws Exception {
        Thread thread = new Thread(load());
        thread.start();
        for (; thread.isAlive(); thread.join(300)) load();
        Thread.sleep(500);
    }

    public void run() {
        for (long end = System.nanoTime() + 3_000_000_000L; System.nanoTime() < end; ) allocate();
    }

    void allocate() {
        for (int i = 0; i < 1000; i++) sink = new byte[256];
    }
}
