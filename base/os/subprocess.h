/* base/os/subprocess.h: fresh processes of this program, which share none of its memory and only
 * a few variables of its environment. Safe from any thread.
 *
 * The program is started with SUBPROCESS_ARGUMENT, does what all subprocesses need, and calls
 * subprocess_accept. On POSIX that happens once: that process is the spawner, and each subprocess
 * is a fork of it, made before it is asked for. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

#define SUBPROCESS_ARGUMENT "--subprocess"

/* All three are the system's own. */
struct subprocess {
    int from;
    int to;
    intptr_t id;
};

/* Optional: starts the spawner before it is needed. */
void subprocess_prepare(void);
MUST_CHECK bool subprocess_start(struct subprocess *out, struct error *err);
/* Both wait. A read gives 0 at the end, and a write takes all the bytes. */
MUST_CHECK size_t subprocess_read(const struct subprocess *subprocess, void *bytes,
                                  size_t capacity);
MUST_CHECK bool subprocess_write(const struct subprocess *subprocess, const void *bytes,
                                 size_t size);
/* It reads the end. */
void subprocess_end_input(struct subprocess *subprocess);
/* Kills it. Unless it has said that it is done, this returns only once it is gone. */
void subprocess_end(struct subprocess *subprocess, bool is_done);

/* Returns in each subprocess, with its link to the process that asked for it. */
struct subprocess subprocess_accept(void);
