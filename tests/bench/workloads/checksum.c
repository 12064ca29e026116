/* The function whose work the benchmark of comparisons varies. compared.py calls it. */
#include <stddef.h>
#include <stdint.h>

uint32_t checksum(const uint8_t *bytes, size_t size, size_t passes);

uint32_t checksum(const uint8_t *bytes, size_t size, size_t passes)
{
	uint32_t sum = 2166136261U;

	while (passes--)
		for (size_t i = 0; i < size; i++)
			sum = (sum ^ bytes[i]) * 16777619U;
	return sum;
}
