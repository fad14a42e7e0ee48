#include "base/os/heap.h"

#ifdef __APPLE__
#include <malloc/malloc.h>
#define malloc_usable_size malloc_size
#else
#include <malloc.h>
#endif

size_t os_block_size(void *block) {
    return malloc_usable_size(block);
}
