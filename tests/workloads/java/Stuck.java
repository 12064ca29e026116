package demo;

/** Unloads a class, prints "ready", and then sleeps for a minute in code that has not run before. */
public class Stuck {
    static void waitForDatabase() throws InterruptedException {
        System.out.println("ready");
        Thread.sleep(60_000);
    }

    public static void main(String[] arguments) throws Exception {
        Churn.define(Churn.readTemplate(), "Odd10000000");
        System.gc();
        waitForDatabase();
    }
}
