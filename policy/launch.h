/* policy/launch.h: a program as an agent asks for it and a jail starts it. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"

/* Where things are as the jailed program sees them. */
struct jail_view {
    const char *project;
    const char *home;
    /* "http://127.0.0.1:PORT": model calls and the proxy both go here. */
    const char *gateway_url;
    /* No program of the host can reach that port. */
    bool has_own_loopback;
};

struct launch {
    /* The first is an absolute path, or a bare name that the jail's own PATH holds ("sh"). */
    struct string_list arguments;
    /* NAME=VALUE, over the jail's own variables (HOME, PATH, the proxy's and so on). */
    struct string_list environment;
    /* All of its standard input, unless that stays open. */
    struct buffer input;
    bool input_stays_open;
    /* The agent's own files and folders, by resolved path: shown read-only at the same path. */
    struct string_list readable;
    /* What may still be started with the shell off: files, or folders of them. Each is readable
     * too, or lies below the view's home. */
    struct string_list programs;
    /* Files and folders that stay out of sight though they lie in something readable. */
    struct string_list hidden;
    /* Folders that come first on the PATH. */
    struct string_list search_first;
};

#define AUTO_LAUNCH AUTO(launch_free)

struct launch launch_copy(const struct launch *launch);
void launch_free(struct launch *launch);
