/* base/os/heap.h: what the system's allocator knows of a block. */
#pragma once

#include <stddef.h>

/* How many bytes a block from malloc has, which may be more than were asked for. */
size_t os_block_size(void *block);
/* For a large block that is about to be filled: asks for all of its pages at once. */
void os_block_populate(void *block, size_t size);
