#include "lib/base/hash.h"

#include <sys/random.h>

/*
 * The seed is random, so that nobody can prepare a file whose keys all collide. If getrandom fails,
 * the address of the stack is used, which the kernel randomizes too.
 */
uint64_t hash_seed;

__attribute__((constructor(101))) static void choose_seed(void)
{
	if (getrandom(&hash_seed, sizeof hash_seed, GRND_NONBLOCK) != sizeof hash_seed)
		hash_seed = (uintptr_t)__builtin_frame_address(0);
}
