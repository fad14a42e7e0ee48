/* sandbox/probe/machine.h: the facts of a machine that decide whether bubblewrap can work on it. */
#pragma once

#include <stdbool.h>

enum wsl { WSL_NONE, WSL_1, WSL_2 };

struct machine {
    enum wsl wsl;
    bool in_container;
    /* kernel.apparmor_restrict_unprivileged_userns is 1. */
    bool apparmor_restricts;
    /* kernel.unprivileged_userns_clone is 0. */
    bool namespaces_need_root;
    /* user.max_user_namespaces is 0. */
    bool namespaces_capped;
};

/* Looks at files below `root`, which is "/" but in tests. All is zero on other systems. */
struct machine machine_read(const char *root);
bool machine_equal(const struct machine *a, const struct machine *b);

/* As in struct jail_facts. */
const char *machine_platform(const struct machine *machine);

/* Whether, under WSL, a resolved path lies on a Windows drive. */
bool machine_is_windows_drive(const char *root, const char *path);
