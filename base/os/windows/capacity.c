#include "base/os/capacity.h"

#include <windows.h>

uint64_t os_memory_bytes(void) {
    MEMORYSTATUSEX status = {.dwLength = sizeof status};
    return GlobalMemoryStatusEx(&status) ? status.ullTotalPhys : 0;
}

uint64_t os_descriptor_limit(void) {
    /* Sockets are handles here, and those run to millions. */
    return UINT64_MAX;
}
