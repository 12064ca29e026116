import java.lang.management.ManagementFactory;

public class Hot {
    static long sink;

    static long hotJavaMethod(long state) {
        for (int i = 0; i < 1_000_000; i++) state = state * 6364136223846793005L + (state >>> 7);
        return state;
    }

    public static void main(String[] arguments) {
        System.out.println(ProcessHandle.current().pid());
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < 1_000_000_000L)
            sink = hotJavaMethod(sink + 1);
    }
}
