/* Reads Java methods, in the sandbox. A method's "body" is HotSpot's ConstMethod. */
#pragma once

#include "daemon/runtimes/java/code.h"
#include "daemon/runtimes/java/layout.h"

/* Each line with the index of its first bytecode. They ascend by that. */
struct java_line {
	uint32_t start, line;
};

typedef VECTOR(struct java_line) java_lines;

struct method_facts {
	char *name, *file; /* the file may be empty */
	java_lines lines;
	uint64_t start, size; /* of its bytecode */
	uint64_t edition;     /* differs if its class has been redefined, or loaded again */
	bool is_archived;
	bool is_permanent; /* its class cannot be unloaded or redefined */
};

/* An integer as HotSpot packs it (UNSIGNED5). */
uint32_t jvm_unpack(const struct jvm_reader *reader, struct cursor *stream);

/* False, with nothing to free, if no method has that body. */
bool method_facts_read(struct jvm_reader *reader, uint64_t body, struct method_facts *facts);
void method_facts_free(struct method_facts *facts);
/* Appends to the code's methods. */
void java_method_add(const struct method_facts *facts, struct java_code *code);
/* 0 if unknown. */
uint32_t java_line_of(const java_lines *lines, uint32_t bytecode);

/*
 * Whether the body is what is left of an unloaded method, and its pointers now lead into another
 * class. `method` is the one through which it was found, or 0.
 */
bool java_is_leftover(struct jvm_reader *reader, uint64_t method, uint64_t body);
/* The body whose bytecode holds the address, or 0. */
uint64_t java_find_body(struct jvm_reader *reader, uint64_t address);
/* Two methods of one shape that had the same address may have the same stamp. */
uint64_t java_stamp_method(struct jvm_reader *reader, uint64_t method);
void java_describe_bytecode(const struct method_facts *facts, struct java_code *code);
