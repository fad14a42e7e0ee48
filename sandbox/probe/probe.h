/* sandbox/probe/probe.h: finds out whether a kernel jail works here, by starting one. */
#pragma once

#include "policy/isolation.h"

struct sandbox_status {
    bool available;
    /* Static strings, as in struct jail_facts. */
    const char *mechanism;
    const char *platform;
    /* How memory and processes are bounded here, such as "cgroup v2". */
    const char *resource_control;
    /* With the shell off, Landlock also stops programs that come with the project. */
    bool landlock;
    /* Served by root, a jail can read files in /usr that an ordinary user could not. */
    bool shows_roots_files;
    /* This container lets no jail have a /proc, and some programs need one. */
    bool without_proc;
    /* Under WSL, the state folder is on a Windows drive: slow, and open to Windows programs. */
    bool state_on_windows_drive;
    /* Where none is available: why, and exactly what to do. */
    char cause[512];
    char remedy[1024];
};

/* Cheap to call for every request: the answer is kept until bubblewrap or what it depends on
 * changes, or a real start fails. Scratch files go below `state`. Safe from any thread. */
struct sandbox_status sandbox_probe(const char *state);
/* Whether a jail under `policy` can show its project through an overlay. The answer is kept. */
bool sandbox_has_overlays(const char *state, const struct policy *policy);
/* Makes the next sandbox_probe start a jail. */
void sandbox_probe_forget(void);

/* What a run under `policy` would get. Fails with ERROR_NO_JAIL, cause and remedy where it would be
 * refused; *out is written either way. */
bool jail_choose(const char *state, const struct policy *policy, struct jail_facts *out,
                 struct error *err);

/* For the server, once, before it has a thread or a child. If a cgroup v2 is delegated to it, runs
 * get cgroups of their own from then on. */
void sandbox_claim_cgroup(const char *state);
