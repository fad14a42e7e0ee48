#include "base/memory.h"

#include "base/os/heap.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keys, logins and PEM files are smaller. A larger block is a project's file or a model call's
 * body, which realloc can grow without holding it twice. */
enum { MOST_WIPED_BYTES = 1024 * 1024 };

__attribute__((constructor)) static void wipe_json_values(void) {
    json_set_alloc_funcs(malloc, memory_free);
}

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

void memory_wipe(void *bytes, size_t size) {
    memset(bytes, 0, size);
    __asm__ volatile("" : : "r"(bytes) : "memory");
}

static size_t size_to_wipe(void *block) {
    size_t size = block ? os_block_size(block) : 0;
    return size <= MOST_WIPED_BYTES ? size : 0;
}

void memory_free(void *block) {
    if (block)
        memory_wipe(block, size_to_wipe(block));
    free(block);
}

void *memory_resize(void *block, size_t count, size_t item_size) {
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size))
        return or_abort(NULL);
    size = LARGER(size, 1);
    size_t old_size = size_to_wipe(block);
    if (old_size == 0)
        return or_abort(realloc(block, size));
    void *moved = memcpy(or_abort(malloc(size)), block, SMALLER(size, old_size));
    memory_free(block);
    return moved;
}

void *memory_make_room(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    *capacity = LARGER(8, count * 2);
    return memory_resize(items, *capacity, item_size);
}
