/*
 * Reads the code cache, in the sandbox. Each piece of it is a "blob": a compiled method or a stub.
 */
#pragma once

#include "daemon/runtimes/java/code.h"
#include "daemon/runtimes/java/layout.h"

/* The blob that holds the address, or 0. */
uint64_t java_find_blob(struct jvm_reader *reader, uint64_t address);
/*
 * A compiled method's is the number of its compilation, and a stub's is larger than any of those.
 */
uint64_t java_identify_blob(struct jvm_reader *reader, uint64_t blob);
/* Changes when the blob is freed, and takes one read. */
uint64_t java_stamp_blob(struct jvm_reader *reader, uint64_t blob);
bool java_describe_blob(struct jvm_reader *reader, uint64_t blob, struct java_code *code);
