#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

static void *or_abort(void *block) {
    if (!block) {
        fputs("guestroom: out of memory\n", stderr);
        abort();
    }
    return block;
}

void *memory_alloc(size_t size) {
    return or_abort(calloc(1, size ? size : 1));
}

void *memory_resize(void *block, size_t count, size_t item_size) {
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size))
        return or_abort(NULL);
    return or_abort(realloc(block, size ? size : 1));
}

void *memory_make_room(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    *capacity = LARGER(8, count * 2);
    return memory_resize(items, *capacity, item_size);
}
