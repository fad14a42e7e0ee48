#include "base/random.h"

#include "base/encoding.h"
#include "base/memory.h"
#include "base/os/system.h"

char *random_hex(size_t size) {
    AUTO_FREE char *bytes = memory_alloc(size);
    os_random(bytes, size);
    return hex_encode(bytes, size);
}
