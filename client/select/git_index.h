/* client/select/git_index.h: reads the tracked paths out of git's index, versions 2 to 4, split or
 * whole. libgit2 opens no split, sparse or SHA-256 index. `git ls-files` writes to the repository
 * when it reads the first two, and lists an index that was cut short as if it were whole. */
#pragma once

#include "base/buffer.h"
#include "base/stream.h"
#include "base/string_list.h"

struct git_index {
    /* Sorted, in an index that is not split. Its items point into `names`, since a block for each
     * would cost more than the parsing. */
    struct string_list paths;
    struct buffer names;
    /* Of a split index: the hex name of its shared part, and which of that part's paths are gone.
     * The second points into the parsed bytes. */
    char *shared;
    struct span deletions;
};

#define AUTO_GIT_INDEX AUTO(git_index_release)

/* `hash_size` is 20, or 32 in a SHA-256 repository. False for bytes that are no index. */
MUST_CHECK bool git_index_parse(struct span bytes, size_t hash_size, struct git_index *out);
/* Makes a split index whole. */
MUST_CHECK bool git_index_join(struct git_index *index, const struct git_index *shared);
void git_index_release(struct git_index *index);

/* Whether the path is tracked, or is a folder with something tracked below it. */
bool git_index_tracks(const struct git_index *index, const char *path, bool is_folder);
