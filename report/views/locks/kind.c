#include "report/views/locks/kind.h"

#include <fnmatch.h>

static const struct lock_kind kinds[LOCK_TYPE_COUNT] = {
	[LOCK_SPIN] = { "spinlock", .spins = true },
	[LOCK_RWLOCK_READ] = { "rwlock:R", .spins = true },
	[LOCK_RWLOCK_WRITE] = { "rwlock:W", .spins = true },
	[LOCK_MUTEX] = { .name = "mutex" },
	[LOCK_RWSEM_READ] = { .name = "rwsem:R" },
	[LOCK_RWSEM_WRITE] = { .name = "rwsem:W" },
	[LOCK_RT_MUTEX] = { .name = "rtmutex" },
	[LOCK_SEMAPHORE] = { .name = "semaphore" },
	[LOCK_USER_MUTEX] = { "user-mutex", .user = true },
	[LOCK_USER_CONDITION] = { "user-condition", .user = true, .idle = true, .futexes_end = 48 },
	[LOCK_USER_OTHER] = { "user-futex", .user = true, .idle = true },
};

/* Only the names of its functions reveal it, so sessions have no number for it. */
static const struct lock_kind user_rwlock = { "user-rwlock", .user = true, .futexes_end = 16 };

const struct lock_kind *lock_kind_of(enum lock_type type)
{
	return &kinds[type < LOCK_TYPE_COUNT ? type : LOCK_USER_OTHER];
}

void lock_kinds_list(text_list *names)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		VECTOR_PUSH(names, xasprintf("[%s]", kinds[i].name));
	VECTOR_PUSH(names, xasprintf("[%s]", user_rwlock.name));
}

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!fnmatch(patterns[i], text, 0))
			return true;
	return false;
}

/* The runtimes' libraries, and their functions where these are linked statically. */
static bool belongs_to_runtime(const char *path, const char *symbol)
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
	};

	return matches_any(text_base_name(path), libraries, COUNT_OF(libraries)) ||
	       matches_any(symbol, functions, COUNT_OF(functions));
}

/* NULL if the function's name says nothing. */
static const struct lock_kind *kind_by_name(const char *symbol, const struct lock_kind *guess)
{
	const struct lock_kind *mutex = &kinds[LOCK_USER_MUTEX];

	/* A thread that wakes from a condition variable goes on to wait for the mutex. */
	if (strcasestr(symbol, "cond") && !strstr(symbol, "mutex_cond_lock"))
		return guess == mutex ? mutex : &kinds[LOCK_USER_CONDITION];
	if (strcasestr(symbol, "rwlock"))
		return &user_rwlock;
	if (strcasestr(symbol, "mutex") || strstr(symbol, "lll_lock") ||
	    strstr(symbol, "runtime.lock"))
		return mutex;
	if (strstr(symbol, "sem_") || strstr(symbol, "barrier") || strstr(symbol, "join") ||
	    strstr(symbol, "runtime.note"))
		return &kinds[LOCK_USER_OTHER];
	return NULL;
}

/* glibc has one for readers and one for writers, or one for each generation of waiters. */
static bool has_two_futexes(const struct lock_kind *kind, const char *symbol)
{
	return (kind == &user_rwlock || kind == &kinds[LOCK_USER_CONDITION]) &&
	       strstr(symbol, "pthread_");
}

struct lock_use lock_use_of(struct profile *profile, const struct tally_lock *lock)
{
	struct lock_use use = { .kind = lock_kind_of(lock->key.type), .site = lock->key.site };
	const struct lock_kind *named = NULL;

	/* The collector has already dropped the kernel's lock functions. */
	for (struct tally_frame frame = use.site; use.kind->user;
	     frame = *tally_frame(&profile->tally, frame.caller)) {
		const uint32_t function = profile_function_at(profile, frame.image, frame.offset);
		const char *symbol = profile_function(profile, function)->key.symbol;

		if (!belongs_to_runtime(profile_image_path(profile, frame.image), symbol)) {
			use.site = frame;
			break;
		}
		if (!named) {
			named = kind_by_name(symbol, use.kind);
			use.two_futexes = has_two_futexes(named, symbol);
		}
		if (!tally_is_frame(frame.caller))
			break;
	}
	if (named)
		use.kind = named;
	return use;
}
