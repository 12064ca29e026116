/* Calls through one pointer, which is `often` in 15 turns of 16. Both targets take equally long. */
#include <stdint.h>

#define STIR(x, by) ((x) = ((x) ^ (x) >> (by)) * 0x9e3779b97f4a7c15)

static uint64_t often(uint64_t value)
{
	return STIR(value, 7), STIR(value, 9);
}

static uint64_t seldom(uint64_t value)
{
	return STIR(value, 11), STIR(value, 13);
}

static uint64_t (*volatile targets[])(uint64_t) = { often, seldom };

int main(void)
{
	uint64_t value = 1;

	for (uint32_t turn = 0; turn < 80000000; turn++)
		value = targets[turn % 16 == 0](value) | 1;
	return value == 0;
}
