/* client/select/git_settings.h: the settings of a checkout that decide what git sees.
 * They are asked of git, or of libgit2 where no git program answers. */
#pragma once

#include "base/error.h"

struct git_settings {
    /* As configured, with "~" expanded; NULL if it is not set. The caller frees it. */
    char *excludes_file;
    bool ignore_case;
    bool sparse;
    bool sha256;
};

/* Real paths. `own` holds HEAD and the index, and differs from `store` in a linked worktree. */
struct git_folders {
    char *top;
    char *own;
    char *store;
};

/* No git program below `untrusted` is run. `out` is zeroed. */
MUST_CHECK bool git_settings_read(const struct git_folders *folders, const char *untrusted,
                                  struct git_settings *out, struct error *err);
