/* A typed, growing array. All zeroes is an empty vector. Growth moves the items. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define VECTOR(type)                                                                               \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

#define VECTOR_RESERVE(vector, wanted)                                                             \
	((void)((wanted) > (vector)->capacity &&                                                   \
		((vector)->items = vector_grow((vector)->items, &(vector)->capacity, (wanted),     \
					       sizeof(__typeof__(*(vector)->items))))))

/* The item is evaluated first, so it may be read from the vector. */
#define VECTOR_PUSH(vector, ...)                                                                   \
	do {                                                                                       \
		__typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                \
		VECTOR_RESERVE(vector, (vector)->count + 1);                                       \
		(vector)->items[(vector)->count++] = pushed_;                                      \
	} while (0)

/* Replaces `removed` items at `index` with `added` ones, which the caller then fills in. */
#define VECTOR_SPLICE(vector, index, removed, added)                                               \
	do {                                                                                       \
		const size_t at_ = (index), from_ = at_ + (removed), to_ = at_ + (added);          \
		const size_t tail_ = (vector)->count - from_;                                      \
		VECTOR_RESERVE(vector, to_ + tail_);                                               \
		if (tail_)                                                                         \
			memmove((vector)->items + to_, (vector)->items + from_,                    \
				tail_ * sizeof(__typeof__(*(vector)->items)));                     \
		(vector)->count = to_ + tail_;                                                     \
	} while (0)

/* Declares `item`, a pointer to each element in turn. */
#define VECTOR_EACH(item, vector)                                                                  \
	for (__typeof__(*(vector)->items) *item = (vector)->items;                                 \
	     (item) && (item) < (vector)->items + (vector)->count; (item)++)

#define VECTOR_SORT(vector, compare)                                                               \
	((vector)->count > 1 ? qsort((vector)->items, (vector)->count,                             \
				     sizeof(__typeof__(*(vector)->items)), compare)                \
			     : (void)0)

/*
 * In an array that ascends by `member`, the number of items whose member is at most `value`. The
 * loop has no branch that depends on the items, since no processor could predict one.
 */
#define COUNT_UP_TO(array, length, member, value)                                                  \
	({                                                                                         \
		size_t low_ = 0, left_ = (length);                                                 \
		for (; left_ > 1; left_ -= left_ / 2)                                              \
			low_ = (array)[low_ + left_ / 2].member <= (value) ? low_ + left_ / 2      \
									   : low_;                 \
		low_ + (left_ && (array)[low_].member <= (value));                                 \
	})

#define VECTOR_FREE(vector) vector_free(vector)
#define AUTO_VECTOR __attribute__((cleanup(vector_free)))

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
	__attribute__((returns_nonnull));
/* Takes a pointer to any VECTOR and leaves it empty. */
void vector_free(void *vector);
