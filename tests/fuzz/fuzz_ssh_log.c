/* Whatever a server makes ssh print, only printable text is passed on. */
#include "server/reach/ssh_log.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct ssh_log log = {.port = 7443};
    ssh_log_add(&log, (const char *)data, size / 2);
    ssh_log_add(&log, (const char *)data + size / 2, size - size / 2);
    for (const char *c = log.last_words; *c; c++)
        if (*c < ' ' || *c > '~')
            abort();
    return 0;
}
