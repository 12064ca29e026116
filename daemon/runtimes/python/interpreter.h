/* What the file of a CPython interpreter says about itself, through the symbols that it exports. */
#pragma once

#include "daemon/process/binary.h"
#include "daemon/runtimes/python/layout.h"

enum python_build {
	PYTHON_ABSENT, /* the file is no interpreter */
	PYTHON_KNOWN,
	PYTHON_UNKNOWN_VERSION,
	PYTHON_FREE_THREADED,
	PYTHON_DEBUG_BUILD,
	PYTHON_32_BIT,
	PYTHON_BUILD_COUNT
};

struct python_range {
	uint64_t start, size;
};

/* Sent between processes as bytes. Its addresses count from the mapping of the file's offset 0. */
struct python_interpreter {
	uint64_t build; /* enum python_build */
	uint64_t minor; /* 0 for any before the oldest that is known */
	struct python_lists lists;
	uint64_t runtime, code_type, frame_type, string_type, bytes_type;
	/* The interpreter's loop, and the part of it that the compiler took to be rarely run. */
	struct python_range loop, cold_loop;
};

/* The binary must have a file. A build that is PYTHON_KNOWN has a layout. */
struct python_interpreter python_interpreter_ask(struct sandbox *sandbox,
						 const struct binary *binary);
/* Turns its addresses into those of a process. */
void python_interpreter_move(struct python_interpreter *interpreter, uint64_t distance);
/* Says why a build that is neither absent nor known gets no Python frames. */
void python_interpreter_warn(const struct python_interpreter *interpreter, const char *path,
			     struct warnings *warnings);

static inline bool python_range_holds(struct python_range range, uint64_t address)
{
	return address - range.start < range.size;
}
