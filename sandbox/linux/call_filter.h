/* sandbox/linux/call_filter.h: seccomp filters. Safe from any thread. */
#pragma once

#include "base/buffer.h"

enum call_filter {
    /* For a jail: allows all but what would reshape it, or what no build or test needs. */
    FILTER_JAIL,
    /* Allows only work on files, memory and threads. */
    FILTER_FILES_ONLY,
    /* Allows only work on IPv4 sockets, memory and threads. */
    FILTER_IPV4_ONLY,
};

/* The compiled program, which lasts, or NULL. */
const struct buffer *call_filter_get(enum call_filter which, struct error *err);
/* Puts this thread under it. */
MUST_CHECK bool call_filter_load(enum call_filter which, struct error *err);
