/* Giving up everything that parsing a file does not need. */
#pragma once

#include "lib/base/error.h"

/* Sanitizers reserve terabytes of address space, and write reports to stderr or to a file. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#elif defined(__has_feature)
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED false
#endif

/* Keeps only the descriptor `kept`, which is the lowest above stderr. */
bool confine_process(int kept, struct error *err);
