/* base/memory.h: allocation that does not fail.
 * Every size that input controls has a limit, so running out means that the machine has; the
 * program then aborts, which its stored state is made to survive. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

/* Zeroed. */
void *memory_alloc(size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t item_size) __attribute__((returns_nonnull));

/* Returns the array, moved if need be, with room for one item more than `count`. */
void *memory_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));
