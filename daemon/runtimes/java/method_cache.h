/*
 * The methods that the sandbox has lately read, of classes that are never unloaded. One method is
 * inlined in many others and compiled several times, and reading it takes about ten system calls.
 */
#pragma once

#include "daemon/runtimes/java/method.h"

/* What the method at the address is, or NULL. It lasts until the next call. */
const struct method_facts *method_cache_read(struct jvm_reader *reader, uint64_t method);
