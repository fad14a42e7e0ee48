/* sandbox/backend_internal.h: what every kind of jail provides, and what it is given. */
#pragma once

#include "base/os/process.h"
#include "sandbox/jail.h"
#include "sandbox/probe/diagnosis.h"
#include "sandbox/probe/probe.h"
#include "sandbox/watchdog.h"

#include <stdatomic.h>

/* The places in a jail that has a file system and a loopback of its own. */
struct jail_layout {
    struct jail_view view;
    const char *temp;
    const char *search_path;
};

struct jail {
    struct jail_spec spec;
    const struct jail_backend *backend;
    struct jail_view view;
    char gateway_url[32];
    /* On the host: the throwaway temp folder, below the scratch folder. */
    char *temp;
    /* What was asked for, and the toolchains that the policy lends. */
    struct launch launch;
    /* The program's whole environment, ready before the back end starts it. */
    struct string_list environment;
    /* A container may forbid a /proc of the jail's own. */
    bool without_proc;
    /* No file of the project may be written to. */
    bool overlaid;
    struct error lost_writes;

    /* Listens already, unless the back end has a layout: then its start sets it. */
    os_socket listener;
    /* Made already; the back end starts it. */
    struct process *process;
    /* The back end's start adds what it set up. */
    struct jail_facts facts;
    /* The back end's own, from its start to its stop. */
    void *own;

    struct watchdog watchdog;
    bool running;
    atomic_bool woken;
    struct jail_end end;
};

struct jail_freezer {
    bool (*freeze)(struct jail *jail);
    bool (*is_intact)(const struct jail *jail);
    void (*thaw)(struct jail *jail);
};

struct jail_backend {
    const char *mechanism;
    /* NULL where the program sees the host's own paths and loopback. */
    const struct jail_layout *layout;
    /* Starts jail->process in the view's project folder, with the launch's input. */
    bool (*start)(struct jail *jail, const struct launch *launch, struct error *err);
    /* Called often, and once more when the program has ended. Fails, by watchdog_memory_error or
     * watchdog_processes_error, if the jail is over one of those two limits. */
    bool (*check)(struct jail *jail, struct error *err);
    /* Called once, even after a failed start. Returns when none of the jail's processes is left.
     * Fails if the jail broke down before its program ended. */
    bool (*stop)(struct jail *jail, struct error *err);
    /* It honours `overlaid`, or fails to start. */
    bool has_overlays;
    /* May be NULL. */
    const struct jail_freezer *freezer;

    /* The rest is for the probe, so the soft jail has none of it. */
    /* The path of the program that makes the jail, or NULL. */
    char *(*find_program)(void);
    struct diagnosis (*diagnose)(const char *complaint, const struct machine *machine);
    /* NULL means no. */
    bool (*has_landlock)(void);
    bool (*shows_roots_files)(void);
};

/* Each platform defines these three. */
extern const struct jail_backend jail_soft;
/* NULL where there is none. */
extern const struct jail_backend *const jail_kernel;
/* For struct sandbox_status. */
const char *backend_resource_control(const char *state);

/* The facts with all added that a kernel jail enforces under this policy. */
struct jail_facts confined_facts(struct jail_facts facts, const struct policy *policy);

/* For the probe, these two are jail_create and jail_start without the probe. Where a jail can't be
 * made, the second fails with ERROR_NO_JAIL and the bare complaint. */
MUST_CHECK bool jail_create_with(const struct jail_backend *backend, const struct jail_spec *spec,
                                 struct jail **out, struct error *err);
MUST_CHECK bool jail_start_unexplained(struct jail *jail, const struct launch *launch,
                                       os_socket *listener, struct error *err);
