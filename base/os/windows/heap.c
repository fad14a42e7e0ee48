#include "base/os/heap.h"

#include <malloc.h>

size_t os_block_size(void *block) {
    return _msize(block);
}

void os_block_populate(void *block, size_t size) {
    (void)block, (void)size;
}
