/* Git's index, read with either size of hash, and as its own shared part. */
#include "client/select/git_index.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const struct span bytes = {(const char *)data, size};
    for (size_t hash_size = 20; hash_size <= 32; hash_size += 12) {
        AUTO_GIT_INDEX struct git_index index = {0};
        AUTO_GIT_INDEX struct git_index shared = {0};
        if (!git_index_parse(bytes, hash_size, &index) ||
            !git_index_parse(bytes, hash_size, &shared) || !git_index_join(&index, &shared))
            continue;
        for (size_t i = 0; i < shared.paths.count; i++)
            if (!git_index_tracks(&index, shared.paths.items[i], i % 2))
                abort();
    }
    return 0;
}
