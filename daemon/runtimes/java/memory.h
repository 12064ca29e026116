/* Reads a JVM's memory, in the sandbox, for one question. Whatever cannot be read is zeroes. */
#pragma once

#include <stdbool.h>

#include "lib/base/buffer.h"

enum {
	JVM_LINE_SIZE = 1024,
	JVM_LINES_KEPT = 64,
	/* Past this many system calls nothing more can be read, which ends every walk. */
	JVM_MOST_READS = 20000,
	JVM_LONGEST_NAME = 1024,
};

struct jvm_memory {
	int fd; /* /proc/PID/mem */
	uint32_t reads;
	uint64_t line_ends[JVM_LINES_KEPT]; /* 0 for an empty line */
	uint8_t lines[JVM_LINES_KEPT][JVM_LINE_SIZE];
};

void jvm_memory_init(struct jvm_memory *memory, int fd);
/* Makes later reads see the memory as it is then. */
void jvm_memory_refresh(struct jvm_memory *memory);
bool jvm_read(struct jvm_memory *memory, uint64_t address, void *to, size_t size);
/* An unsigned integer of up to 8 bytes. */
uint64_t jvm_read_integer(struct jvm_memory *memory, uint64_t address, uint32_t width);
uint64_t jvm_read_pointer(struct jvm_memory *memory, uint64_t address);
/* Replaces the buffer's contents. False, with it empty, for more than a few megabytes. */
bool jvm_read_array(struct jvm_memory *memory, uint64_t address, uint64_t size, struct buffer *out);
/* A C string, cut to fit. */
void jvm_read_string(struct jvm_memory *memory, uint64_t address, char *to, size_t room);
