/* HotSpot's stack frames on x86-64, read from a sample's copy of the stack. */
#pragma once

#include "daemon/runtimes/java/jvm.h"

/* The interpreter keeps the method in %rbx as it enters one, and then its bytecode in %r13. */
enum {
	JAVA_METHOD_REGISTER = 3,
	JAVA_BYTECODE_REGISTER = 13,
};

/* A place in the code. With no `code`, or with JAVA_NO_SCOPE, no method is known there. */
struct java_position {
	struct known_code *code;
	uint32_t scope;
};

/* The frame's address must be in the code cache. */
struct java_position java_frame_position(struct jvm *jvm, const struct generated_frame *frame);
struct generated_caller java_frame_caller(struct jvm *jvm, const struct generated_frame *frame);
