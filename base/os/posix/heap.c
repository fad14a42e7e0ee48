#include "base/os/heap.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __APPLE__
#include <malloc/malloc.h>
#define malloc_usable_size malloc_size
#else
#include <malloc.h>
#endif

size_t os_block_size(void *block) {
    return malloc_usable_size(block);
}

void os_block_populate(void *block, size_t size) {
#ifdef MADV_POPULATE_WRITE
    size_t before = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - before, before + size, MADV_POPULATE_WRITE);
#else
    (void)block, (void)size;
#endif
}
