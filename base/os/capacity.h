/* base/os/capacity.h: how much of the machine there is to share out. */
#pragma once

#include <stdint.h>

/* 0 if unknown. */
uint64_t os_memory_bytes(void);
/* How many files and sockets this process may have open. */
uint64_t os_descriptor_limit(void);
