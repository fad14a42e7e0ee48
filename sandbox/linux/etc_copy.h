/* sandbox/linux/etc_copy.h: the folder that a jail has as its /etc, kept in the state folder.
 * It holds what etc_files.h chooses. A copy takes one mount, where each of those would take one. */
#pragma once

#include "base/error.h"

/* A file that the jail has in place of the host's. A list of them ends with a NULL path. */
struct made_up_file {
    const char *path;
    const char *text;
};

/* Gives the folder's path, and first makes it if the host's files have changed. */
MUST_CHECK bool etc_copy_place(const char *state, const struct made_up_file *made_up, char **out,
                               struct error *err);
