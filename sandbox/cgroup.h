/* sandbox/cgroup.h: has the kernel bound each run, where a cgroup v2 is delegated to guestroom.
 * A cgroup is a folder of plain files, so this builds everywhere and finds none off Linux. */
#pragma once

#include "policy/limits.h"

/* Takes over the cgroup at `folder` if it has the memory and pids controllers, may be written and
 * holds this process alone, which moves to a leaf. */
bool cgroup_claim(const char *folder);
/* Whether a server is running in the leaf of that cgroup. */
bool cgroup_is_claimed(const char *folder);

/* Puts `process` in a new cgroup below the claimed one, and returns its folder; NULL if it can't.
 */
char *cgroup_make(const char *claimed, int64_t process, const struct limits *limits);
/* ERROR_RESOURCE_LIMIT once the kernel has had to enforce a limit. */
MUST_CHECK bool cgroup_check(const char *folder, const struct limits *limits, struct error *err);
void cgroup_remove(const char *folder);

/* The folder that sandbox_claim_cgroup took in this process, or NULL. */
const char *cgroup_of_server(void);
/* Whether the server of this state folder has one; that may be another process. */
bool cgroup_is_in_use(const char *state);
