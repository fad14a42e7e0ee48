/* base/memory.h: allocation that does not fail, and leaves no secret behind.
 * Every size that input controls has a limit, so running out means that the machine has; the
 * program then aborts, which its stored state is made to survive. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

/* Zeroed. */
void *memory_alloc(size_t size) __attribute__((returns_nonnull));
/* Wipes the old block. */
void *memory_resize(void *block, size_t count, size_t item_size) __attribute__((returns_nonnull));
/* Wipes and frees any block from malloc, or NULL. AUTO_FREE, buffers, string lists and JSON values
 * all end here, so only a bare free() can leave a key in the heap. */
void memory_free(void *block);
/* For a secret on the stack: a memset that the compiler can't drop. */
void memory_wipe(void *bytes, size_t size);

/* Returns the array, moved if need be, with room for one item more than `count`. */
void *memory_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));
