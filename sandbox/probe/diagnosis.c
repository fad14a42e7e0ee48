#include "sandbox/probe/diagnosis.h"

#include <stddef.h>
#include <string.h>

#define CONTAINER_OPTIONS                                                                          \
    "Start the container with `--security-opt seccomp=unconfined --security-opt "                  \
    "apparmor=unconfined --security-opt systempaths=unconfined` (podman: `--security-opt "         \
    "unmask=ALL`). It needs neither --privileged nor any capability."

static const struct diagnosis missing = {
    "bubblewrap is not installed",
    "Install it: `sudo apt install bubblewrap` (Debian, Ubuntu), `sudo dnf install bubblewrap` "
    "(Fedora) or `sudo pacman -S bubblewrap` (Arch). GUESTROOM_BWRAP, if it is set, must name "
    "the program.",
};
static const struct diagnosis too_old = {
    "this bubblewrap is too old",
    "Install bubblewrap 0.4 or later, or name such a copy in GUESTROOM_BWRAP.",
};
static const struct diagnosis wsl1 = {
    "this is WSL1, which has none of the namespaces that bubblewrap needs",
    "In PowerShell, find this distribution's name with `wsl --list`, then move it to WSL2: "
    "`wsl --set-version NAME 2`.",
};
static const struct diagnosis apparmor = {
    "AppArmor keeps bubblewrap from using user namespaces, as Ubuntu does from 24.04 on",
    "Load the AppArmor profile that allows it: `sudo apt install apparmor-profiles && sudo cp "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && sudo "
    "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`. The profile covers "
    "/usr/bin/bwrap alone.",
};
static const struct diagnosis apparmor_over_container = {
    "AppArmor on this container's host keeps bubblewrap from using user namespaces",
    "On the host, give the container an AppArmor profile that grants `userns` and `mount`, or run "
    "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`, which lifts the rule for "
    "the whole machine.",
};
static const struct diagnosis container = {
    "guestroom runs in a container that does not let bubblewrap make a jail",
    CONTAINER_OPTIONS,
};
static const struct diagnosis namespaces_in_container = {
    "guestroom runs in a container that is not allowed to make user namespaces",
    CONTAINER_OPTIONS " If it has those options, switch user namespaces on at its host: `sudo "
                      "sysctl -w kernel.unprivileged_userns_clone=1`.",
};

static const struct diagnosis selinux = {
    "SELinux does not let bubblewrap mount file systems in this container",
    "Start the container with `--security-opt label=type:spc_t`.",
};
static const struct diagnosis namespaces_need_root = {
    "user namespaces are switched off for ordinary users",
    "Switch them on: `echo kernel.unprivileged_userns_clone=1 | sudo tee "
    "/etc/sysctl.d/60-userns.conf && sudo sysctl --system`. Under systemd, also take "
    "RestrictNamespaces= out of the unit.",
};
static const struct diagnosis namespaces_capped = {
    "user namespaces are switched off or used up",
    "Allow more: `echo user.max_user_namespaces=15000 | sudo tee /etc/sysctl.d/60-userns.conf && "
    "sudo sysctl --system`. No other limit that `sysctl user` lists may be 0.",
};
static const struct diagnosis namespaces_not_built = {
    "this kernel was built without user namespaces",
    "Start a kernel that has CONFIG_USER_NS=y, as those of the main distributions do.",
};
static const struct diagnosis state_not_executable = {
    "programs can't be started from guestroom's state folder",
    "Its disk is probably mounted with noexec. Choose another folder with --home or "
    "GUESTROOM_HOME.",
};
static const struct diagnosis bubblewrap_unknown = {
    "bubblewrap could not make a working jail",
    "Try `bwrap --unshare-all --ro-bind / / true` as this user to see whether bubblewrap works at "
    "all, and reinstall it if not. Check GUESTROOM_BWRAP, if it is set.",
};

/* Short pieces only: releases and distributions reword the rest. */
static bool says(const char *complaint, const char *piece) {
    return strstr(complaint, piece) != NULL;
}

bool complaint_is_about_proc(const char *complaint) {
    return says(complaint, "mount proc") || says(complaint, "mounting proc");
}

static struct diagnosis diagnose_refused_namespace(const struct machine *machine) {
    if (machine->namespaces_capped)
        return namespaces_capped;
    return machine->in_container && !machine->namespaces_need_root ? namespaces_in_container
                                                                   : namespaces_need_root;
}

struct diagnosis diagnose_bubblewrap(const char *complaint, const struct machine *machine) {
    if (machine->wsl == WSL_1)
        return wsl1;
    if (!complaint)
        return missing;
    if (says(complaint, "Unknown option"))
        return too_old;
    if (says(complaint, "uid map") && machine->in_container && !machine->apparmor_restricts)
        return container;
    if (says(complaint, "uid map") || says(complaint, "Failed RTM_NEW"))
        return machine->in_container && machine->apparmor_restricts ? apparmor_over_container
                                                                    : apparmor;
    if (says(complaint, "does not support user namespaces"))
        return namespaces_not_built;
    if (says(complaint, "max_*_namespaces") || says(complaint, "namespace failed: No space"))
        return namespaces_capped;
    if (says(complaint, "new namespace"))
        return diagnose_refused_namespace(machine);
    if (says(complaint, "mount tmpfs: Permission denied"))
        return selinux;
    if (says(complaint, "make / slave") || says(complaint, "pivot_root") ||
        says(complaint, "set hostname") || complaint_is_about_proc(complaint))
        return container;
    if (says(complaint, "execvp") && says(complaint, "Permission denied"))
        return state_not_executable;
    return bubblewrap_unknown;
}

struct diagnosis diagnose_seatbelt(const char *complaint, const struct machine *machine) {
    (void)machine;
    if (complaint && says(complaint, "sandbox_apply"))
        return (struct diagnosis){
            "guestroom already runs in a sandbox, and macOS does not nest them",
            "Start guestroom from Terminal or as a launchd service, not from a sandboxed program.",
        };
    return (struct diagnosis){
        "Seatbelt could not make a working jail on this version of macOS",
        "Run guestroom in a Linux virtual machine, or share API keys, which need no jail. Please "
        "report the cause with your macOS version.",
    };
}

struct diagnosis diagnose_windows(void) {
    return (struct diagnosis){
        "Windows has no kernel jail that guestroom can use, so an agent could reach all that "
        "your account can",
        "Share API keys instead of agents: then nothing runs on this machine. If you do share an "
        "agent, use the Hardened or Read-only preset. For a kernel jail, run guestroom in WSL2.",
    };
}

struct diagnosis diagnose_untried(void) {
    return (struct diagnosis){
        "the jail could not be tested",
        "See that the state folder is writable, that its disk has room, and that its files may be "
        "run.",
    };
}
