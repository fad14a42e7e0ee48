/* client/run/local_paths.h: turns the paths that an agent names into those of this machine. */
#pragma once

#include "client/remote/remote.h"
#include "client/remote/result_info.h"

/* Set `remote` and zero the rest. */
struct local_paths {
    const struct remote *remote;
    /* Where the agent sees the project; NULL leaves its text as it is. */
    char *host_top;
    /* Text that may be the start of a path, and the byte before it. */
    struct buffer held;
    char previous;
    /* The first parts of the paths that its tools were given. */
    struct string_list touched;
};

#define AUTO_LOCAL_PATHS AUTO(local_paths_free)

/* Passes an event on to the remote's watcher. */
void local_paths_event(struct local_paths *paths, const char *type, const json_t *data);
/* Passes on what was held, and rewrites the answer of a result. */
void local_paths_finish(struct local_paths *paths, json_t *result);
void local_paths_free(struct local_paths *paths);
