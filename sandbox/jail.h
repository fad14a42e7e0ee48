/* sandbox/jail.h: runs one program under a policy. Callers never ask which OS they are on.
 *
 * One thread at a time uses it. The thread that starts it must outlive it, since bubblewrap dies
 * with that thread. */
#pragma once

#include "base/os/process.h"
#include "base/os/socket.h"
#include "policy/isolation.h"
#include "policy/launch.h"
#include "policy/limits.h"

struct jail;

/* Borrowed until the jail is destroyed. Folders are resolved paths on the host, and exist. */
struct jail_spec {
    const struct policy *policy;
    const struct limits *limits;
    /* guestroom's own folder, which holds the three below and must otherwise stay hidden. */
    const char *state;
    const char *project;
    /* Both are this run's alone, and the caller removes them. */
    const char *home;
    const char *scratch;
    /* The password in the proxy variables, unless the view has its own loopback. */
    const char *gateway_key;
    /* Only where sandbox_has_overlays: what the program writes in the project is thrown away. */
    bool discards_writes;
};

struct jail_end {
    /* The program's exit code, or 128 and the signal that ended it. */
    int exit_code;
    /* Set if the jail broke, or stopped the program at a limit (ERROR_RESOURCE_LIMIT). */
    struct error failure;
};

/* Picks the back end by jail_choose. Nothing runs yet, but the view is known. A shared tree
 * (policy/shared_tree.h) is shown through an overlay, and gets what was written only at the stop.
 */
MUST_CHECK bool jail_create(const struct jail_spec *spec, struct jail **out, struct error *err);
const struct jail_view *jail_view(const struct jail *jail);
/* Whether the PATH that a program would get, without lent toolchains, holds one of this name. */
bool jail_has_program(const struct jail *jail, const char *name);

/* Starts the program. *listener is a socket, now the caller's, that accepts what the
 * program sends to the view's gateway_url. */
MUST_CHECK bool jail_start(struct jail *jail, const struct launch *launch, os_socket *listener,
                           struct error *err);
/* After the start: claims only what was set up. */
struct jail_facts jail_describe(const struct jail *jail);

/* For a launch whose input stays open, as process_send and process_end_input. */
void jail_send(struct jail *jail, const struct buffer *bytes);
void jail_end_input(struct jail *jail);

/* Feeds the input, passes on output and watches the limits. Returns true once the program has
 * ended and its output is drained; false after some output, a jail_wake, or `most_ms`. */
bool jail_wait(struct jail *jail, int64_t most_ms, process_listener *listen, void *context,
               struct jail_end *out);
/* The one call for other threads: makes the present or next jail_wait return. */
void jail_wake(struct jail *jail);

/* Returns true once none of the program's processes can run. False if this kind of jail can't be
 * frozen, or one of them would not stop; it is then fit only to be stopped. Only a limit that it is
 * over, which stops it too, sets the error. */
MUST_CHECK bool jail_freeze(struct jail *jail, struct error *err);
/* Whether all that was frozen still is. */
bool jail_is_intact(const struct jail *jail);
void jail_thaw(struct jail *jail);

/* Returns once none of the jail's processes is left. */
void jail_stop(struct jail *jail);
/* After that: fails if some of what the program wrote has not reached the project. */
MUST_CHECK bool jail_check_writes(const struct jail *jail, struct error *err);
/* Stops it too. Accepts NULL. */
void jail_destroy(struct jail *jail);
