/* What reads as a key must be safe to put in a header. */
#include "auth/key_text.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_FREE char *key = NULL;
    struct error err;
    if (!key_text_parse((const char *)data, size, "API_KEY", "the input", &key, &err))
        return 0;
    if (*key == '\0')
        abort();
    for (const char *c = key; *c; c++)
        if (*c <= ' ' || *c > '~')
            abort();
    return 0;
}
