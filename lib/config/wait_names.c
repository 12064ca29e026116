#include "lib/config/wait_names.h"

#include <fnmatch.h>

#include "lib/base/memory.h"
#include "lib/base/text.h"

static const struct rule {
	const char *image, *symbol;
	enum wait_purpose purpose;
} rules[] = {
	{ "*", "*pthread_*join*", WAIT_FOR_THREADS },
	{ "*", "*pthread_barrier_wait*", WAIT_FOR_THREADS },
	{ "*", "_ZNSt6thread4joinEv", WAIT_FOR_THREADS },
	{ "threading.py", "Thread.join", WAIT_FOR_THREADS },

	{ "*", "*pthread_cond_*wait*", WAIT_FOR_CONDITION },
	{ "*", "*7Condvar*wait*", WAIT_FOR_CONDITION },
	{ "*", "*6Parker*park*", WAIT_FOR_CONDITION },
	{ "*", "_ZNSt18condition_variable*wait*", WAIT_FOR_CONDITION },
	{ "*", "runtime.note*sleep*", WAIT_FOR_CONDITION },
	{ "threading.py", "Condition.wait", WAIT_FOR_CONDITION },
	{ "libgomp*", "*", WAIT_FOR_THREADS },

	{ "libjvm.so", "_ZN6Parker4park*", WAIT_PARKED },

	{ "*", "epoll_*wait*", WAIT_FOR_WORK },
	{ "*", "accept", WAIT_FOR_WORK },
	{ "*", "accept4", WAIT_FOR_WORK },
	{ "*.java", "java.util.concurrent.ThreadPoolExecutor.getTask", WAIT_FOR_WORK },
	{ "*.java", "java.util.concurrent.ForkJoinPool.awaitWork", WAIT_FOR_WORK },
	{ "*.java", "java.util.concurrent.locks.*ConditionObject.await*", WAIT_FOR_WORK },
	{ "vmlinux", "worker_thread", WAIT_FOR_WORK },
	{ "vmlinux", "rescuer_thread", WAIT_FOR_WORK },
	{ "vmlinux", "smpboot_thread_fn", WAIT_FOR_WORK },

	{ "libjvm.so", "*signal_thread_entry*", WAIT_AS_SERVICE },
	{ "libjvm.so", "*service_thread_entry*", WAIT_AS_SERVICE },
	{ "libjvm.so", "*notification_thread_entry*", WAIT_AS_SERVICE },
	{ "libjvm.so", "*deflation_thread_entry*", WAIT_AS_SERVICE },
	{ "libjvm.so", "_ZN18ConcurrentGCThread3run*", WAIT_AS_SERVICE },
	{ "libjvm.so", "_ZN10GangWorker*", WAIT_AS_SERVICE },
	{ "libjvm.so", "_ZN12WorkerThread3run*", WAIT_AS_SERVICE },
	{ "libjvm.so", "_ZN12CompileQueue3get*", WAIT_AS_SERVICE },
	{ "libjvm.so", "_ZN14NMethodSweeper12sweeper_loop*", WAIT_AS_SERVICE },
	{ "libjvm.so", "_ZN8VMThread18wait_for_operation*", WAIT_AS_SERVICE },
	{ "libjvm.so", "_ZN13WatcherThread3run*", WAIT_AS_SERVICE },
	{ "libjvm.so", "JVM_WaitForReferencePendingList", WAIT_AS_SERVICE },
	{ "*.java", "java.lang.ref.ReferenceQueue.remove", WAIT_AS_SERVICE },

	/* A thread that wakes from a condition variable goes on to wait for the mutex. */
	{ "*", "*lll_lock_wait*", WAIT_FOR_LOCK },
	/* PostgreSQL waits for its light locks on semaphores, and for rows and tables in epoll. */
	{ "postgres", "LWLockAcquire*", WAIT_FOR_LOCK },
	{ "postgres", "LWLockWaitForVar", WAIT_FOR_LOCK },
	{ "postgres", "ProcSleep", WAIT_FOR_LOCK },
	{ "*.java", "java.util.concurrent.locks.Reentrant*Lock.lock*", WAIT_FOR_LOCK },
	{ "*.java", "java.util.concurrent.locks.Reentrant*Lock.tryLock", WAIT_FOR_LOCK },
	{ "*.java", "java.util.concurrent.locks.StampedLock.acquire*", WAIT_FOR_LOCK },
	{ "*", "_ZN13ObjectMonitor*[Ee]nter*", WAIT_FOR_MONITOR },
	{ "*", "take_gil*", WAIT_FOR_GIL },
};

static bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, 0);
}

void wait_names_add(struct wait_names *names, const char *path, const char *symbol)
{
	const char *image = text_base_name(path);

	/* take_gil has no name once stripped, but CPython has no other use for such a wait. */
	if (names->after_condition &&
	    (matches("python[23]*", image) || matches("libpython*", image)))
		names->purpose = WAIT_FOR_GIL;
	/* A thread of concurrent.futures that has no task waits in its outermost function. */
	if (!names->after_python && !names->purpose && !strcmp(image, "thread.py") &&
	    !strcmp(symbol, "_worker"))
		names->purpose = WAIT_FOR_WORK;
	names->after_python |= text_ends_with(image, ".py");
	names->after_condition = matches("*pthread_cond_*wait*", symbol);
	for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
		if (rule->purpose > names->purpose && matches(rule->symbol, symbol) &&
		    matches(rule->image, image))
			names->purpose = rule->purpose;
}

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(patterns[i], text, 0))
			return true;
	return false;
}

bool wait_is_in_runtime(const char *path, const char *symbol)
{
	static const char *const libraries[] = { "libc.so*", "libc-[0-9]*", "libpthread*",
						 "ld-musl*", "libstdc++*",  "libc++.*" };
	static const char *const functions[] = {
		"pthread_*",
		"__*pthread_*",
		"__*lll_*",
		"__*futex_*",
		"*sem_*wait*",
		"syscall",
		"__*syscall_cancel*",
		"*__gthread_*",
		"_ZNSt5mutex*",
		"_ZNSt15recursive_mutex*",
		"_ZNSt*shared_mutex*lock*",
		"_ZNSt10lock_guard*",
		"_ZNSt11unique_lock*",
		"_ZNSt11s*_lock*",
		"_ZNSt18condition_variable*",
		"_ZN3std3sys*[Ff]utex*",
		"_ZN3std3sys4sync*",
		"_ZN3std4sync*",
		"_R*3std3sys4sync*",
		"runtime.futex*",
		"runtime.lock*",
		"runtime.note*",
		"runtime.semasleep",
		"_ZN*15PlatformMonitor4wait*",
		"_ZN7Monitor*wait*",
		"_ZN14PosixSemaphore*wait*",
	};

	return matches_any(text_base_name(path), libraries, COUNT_OF(libraries)) ||
	       matches_any(symbol, functions, COUNT_OF(functions));
}

bool wait_is_java_parking(const char *symbol)
{
	static const char *const functions[] = { "_ZN6Parker*park*", "Unsafe_*ark",
						 "jdk.internal.misc.Unsafe.*park",
						 "java.util.concurrent.locks.*" };

	return matches_any(symbol, functions, COUNT_OF(functions));
}
