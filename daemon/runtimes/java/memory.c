#include "daemon/runtimes/java/memory.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	LARGEST_ARRAY = 4 << 20,
	/* Nothing is mapped this low. */
	LOWEST_ADDRESS = 4096,
};

void jvm_memory_init(struct jvm_memory *memory, int fd)
{
	memory->fd = fd;
	memory->reads = 0;
	jvm_memory_refresh(memory);
}

void jvm_memory_refresh(struct jvm_memory *memory)
{
	memset(memory->line_ends, 0, sizeof memory->line_ends);
}

static bool read_directly(struct jvm_memory *memory, uint64_t address, void *to, size_t size)
{
	if (address < LOWEST_ADDRESS || address > INT64_MAX || memory->reads >= JVM_MOST_READS)
		return false;
	memory->reads += 1 + (uint32_t)(size / (4 * JVM_LINE_SIZE));
	return pread(memory->fd, to, size, (off_t)address) == (ssize_t)size;
}

static const uint8_t *line_at(struct jvm_memory *memory, uint64_t start)
{
	const size_t slot = start / JVM_LINE_SIZE % JVM_LINES_KEPT;
	uint64_t *end = &memory->line_ends[slot];

	if (*end != start + JVM_LINE_SIZE)
		*end = read_directly(memory, start, memory->lines[slot], JVM_LINE_SIZE)
			       ? start + JVM_LINE_SIZE
			       : 0;
	return *end ? memory->lines[slot] : NULL;
}

bool jvm_read(struct jvm_memory *memory, uint64_t address, void *to, size_t size)
{
	for (size_t done = 0; done < size;) {
		const size_t inside = (address + done) % JVM_LINE_SIZE;
		const size_t part = MIN(size - done, JVM_LINE_SIZE - inside);
		const uint8_t *line = line_at(memory, address + done - inside);

		if (!line) {
			memset(to, 0, size);
			return false;
		}
		memcpy((uint8_t *)to + done, line + inside, part);
		done += part;
	}
	return true;
}

uint64_t jvm_read_integer(struct jvm_memory *memory, uint64_t address, uint32_t width)
{
	uint64_t value = 0;

	jvm_read(memory, address, &value, MIN(width, sizeof value));
	return value;
}

uint64_t jvm_read_pointer(struct jvm_memory *memory, uint64_t address)
{
	return jvm_read_integer(memory, address, sizeof(uint64_t));
}

bool jvm_read_array(struct jvm_memory *memory, uint64_t address, uint64_t size, struct buffer *out)
{
	out->size = 0;
	if (!size || (size <= LARGEST_ARRAY &&
		      read_directly(memory, address, buffer_extend(out, size), size)))
		return true;
	out->size = 0;
	return false;
}

void jvm_read_string(struct jvm_memory *memory, uint64_t address, char *to, size_t room)
{
	size_t length = 0;

	while (length + 1 < room && jvm_read(memory, address + length, to + length, 1) &&
	       to[length])
		length++;
	to[length] = '\0';
}
