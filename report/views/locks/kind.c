#include "report/views/locks/kind.h"

#include "lib/config/wait_names.h"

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
	[LOCK_USER_OTHER] = { "user-futex", .user = true },
};

/* Only the names of their functions reveal these, so sessions have no numbers for them. */
static const struct lock_kind user_rwlock = { "user-rwlock", .user = true, .futexes_end = 16 };
static const struct lock_kind user_gil = { "user-gil", .user = true, .futexes_end = 48 };
static const struct lock_kind user_monitor = { "user-monitor", .user = true, .futexes_end = 48 };
static const struct lock_kind user_join = { "user-join", .user = true, .idle = true };
static const struct lock_kind *const named_kinds[] = { &user_rwlock, &user_gil, &user_monitor,
						       &user_join };

const struct lock_kind *lock_kind_of(enum lock_type type)
{
	return &kinds[type < LOCK_TYPE_COUNT ? type : LOCK_USER_OTHER];
}

void lock_kinds_list(text_list *names)
{
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		VECTOR_PUSH(names, xasprintf("[%s]", kinds[i].name));
	for (size_t i = 0; i < COUNT_OF(named_kinds); i++)
		VECTOR_PUSH(names, xasprintf("[%s]", named_kinds[i]->name));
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
	return strstr(symbol, "sem_") ? &kinds[LOCK_USER_OTHER] : NULL;
}

/* glibc has one for readers and one for writers, or one for each generation of waiters. */
static bool has_two_futexes(const struct lock_kind *kind, const char *symbol)
{
	return (kind == &user_rwlock || kind == &kinds[LOCK_USER_CONDITION]) &&
	       strstr(symbol, "pthread_");
}

/*
 * The call alone does not tell a condition variable from a semaphore, nor what a runtime has built
 * on either. So a wait is idle only if a name in its stack says so, or it is for a thread's end.
 */
static const struct lock_kind *kind_by_purpose(struct profile *profile,
					       const struct tally_lock *lock,
					       const struct lock_kind *kind)
{
	struct wait_names names = { 0 };

	if (!kind->user || kind == &kinds[LOCK_USER_MUTEX] || kind == &user_rwlock)
		return kind;
	for (struct tally_frame frame = lock->key.site;;
	     frame = *tally_frame(&profile->tally, frame.caller)) {
		const uint32_t function = profile_function_at(profile, frame.image, frame.offset);

		wait_names_add(&names, profile_image_path(profile, frame.image),
			       profile_function(profile, function)->key.symbol);
		if (!tally_is_frame(frame.caller))
			break;
	}
	if (names.purpose == WAIT_FOR_GIL)
		return &user_gil;
	if (names.purpose == WAIT_FOR_MONITOR)
		return &user_monitor;
	if (names.purpose == WAIT_FOR_THREADS || !strcmp(lock->key.name, LOCK_NAME_THREAD_END))
		return &user_join;
	return &kinds[wait_is_idle(names.purpose) ? LOCK_USER_CONDITION : LOCK_USER_OTHER];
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

		if (!wait_is_in_runtime(profile_image_path(profile, frame.image), symbol)) {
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
	use.kind = kind_by_purpose(profile, lock, named ?: use.kind);
	return use;
}
