/*
 * All that is needed to name and unwind one piece of a JVM's code: a compiled method, a stub, or
 * the bytecode of a method. The sandbox builds it, and the collector gets a checked copy.
 */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/cursor.h"
#include "lib/base/vector.h"

#define JAVA_NO_SCOPE UINT32_MAX

enum {
	JAVA_MOST_METHODS = 4096,
	JAVA_MOST_SCOPES = 1 << 16,
	JAVA_DEEPEST_INLINING = 128,
};

struct java_method {
	uint32_t name, file; /* offsets in the text; the file may be empty */
	uint32_t first_line;
};

/* A line of a method, and the call into which it was inlined, which comes earlier in the list. */
struct java_scope {
	uint32_t method, line, caller;
};

/* The scope of the code that precedes an offset. They ascend. */
struct java_point {
	uint32_t end, scope;
};

/* Instructions at which a compiled method's frame is not all there. */
struct java_span {
	uint32_t start, end;
	uint32_t words; /* on the stack: 1 is the return address, and 2 adds the frame pointer */
};

struct java_code_header {
	uint64_t identity;     /* differs between two that had the same address */
	uint64_t start, end;   /* offsets count from the start */
	uint32_t frame_words;  /* 0 if its frame has no fixed size */
	uint16_t is_permanent; /* a method that cannot be unloaded or redefined */
	uint16_t is_original;  /* a stub, or a method of the JDK's archive, which took no other's
				  place */
};

/* The text begins with its name. Unless it is a stub, the first scope is its method, at no line. */
struct java_code {
	struct java_code_header header;
	VECTOR(struct java_method) methods;
	VECTOR(struct java_scope) scopes;
	VECTOR(struct java_point) points;
	VECTOR(struct java_span) spans;
	VECTOR(char) text;
};

void java_code_free(struct java_code *code);
/* Returns the offset. */
uint32_t java_code_add_text(struct java_code *code, const char *text);
void java_code_write(const struct java_code *code, struct buffer *out);
/* False unless every index in it is sound. It must be freed in either case. */
bool java_code_read(struct java_code *code, struct cursor *in);

/* JAVA_NO_SCOPE in a stub. */
uint32_t java_code_scope_at(const struct java_code *code, uint64_t address);
/* Whether a call from it may return to the address. */
bool java_code_returns_to(const struct java_code *code, uint64_t address);
/* NULL where the whole frame is on the stack. */
const struct java_span *java_code_span_at(const struct java_code *code, uint64_t address);
