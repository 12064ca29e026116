/* Reads Java methods, in the sandbox. A method's "body" is HotSpot's ConstMethod. */
#pragma once

#include "daemon/runtimes/java/code.h"
#include "daemon/runtimes/java/layout.h"

/* Each line with the index of its first bytecode. They ascend by that. */
struct java_line {
	uint32_t start, line;
};

typedef VECTOR(struct java_line) java_lines;

/* An integer as HotSpot packs it (UNSIGNED5). */
uint32_t jvm_unpack(const struct jvm_reader *reader, struct cursor *stream);

/* Appends to the code's methods, and fills `lines`. False if no method has that body. */
bool java_method_add(struct jvm_reader *reader, uint64_t body, struct java_code *code,
		     java_lines *lines);
/* 0 if unknown. */
uint32_t java_line_of(const java_lines *lines, uint32_t bytecode);

/* The body whose bytecode holds the address, or 0. */
uint64_t java_find_body(struct jvm_reader *reader, uint64_t address);
/* It stops short once it finds that the identity is `known`. */
bool java_describe_bytecode(struct jvm_reader *reader, uint64_t body, uint64_t known,
			    struct java_code *code);
