/* Allocation that ends the program when memory runs out, and scope-bound clean-up. */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "lib/base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* Zero-filled. */
void *xcalloc(size_t count, size_t size) NEVER_NULL;
/*
 * The same, for memory that is read before it is written, such as a hash table's. With xcalloc,
 * each fresh page of that would fault twice.
 */
void *xcalloc_touched(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *old, size_t count, size_t size) NEVER_NULL;
void *xmemdup(const void *bytes, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xstrndup(const char *text, size_t limit) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;

/* `AUTO(buffer_free) struct buffer b = { 0 };` calls buffer_free(&b) at the end of the scope. */
#define AUTO(function) __attribute__((cleanup(function)))
#define AUTO_FREE AUTO(free_indirect)

/* DEFINE_AUTO(elf_image, elf_image_close) allows `AUTO_PTR(elf_image) struct elf_image *p`. */
#define DEFINE_AUTO(type, destroy)                                                                 \
	static inline void type##_destroy_indirect(struct type **object)                           \
	{                                                                                          \
		destroy(*object);                                                                  \
	}
#define AUTO_PTR(type) AUTO(type##_destroy_indirect)

/* Hands a scope-bound pointer over to a new owner. */
#define TAKE(pointer)                                                                              \
	({                                                                                         \
		__auto_type taken_ = (pointer);                                                    \
		(pointer) = NULL;                                                                  \
		taken_;                                                                            \
	})

/* For comparison functions: -1, 0 or 1. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}
