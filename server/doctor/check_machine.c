#include "server/doctor/checks_internal.h"

#include "base/os/socket.h"
#include "base/os/system.h"
#include "base/text.h"
#include "gateway/proxy/address_guard.h"
#include "policy/host_rule.h"
#include "server/instance.h"
#include "server/reach/status.h"
#include "server/store/identity.h"
#include "server/store/settings.h"

#define DAY_MS INT64_C(86400000)
#define ALMOST_NO_DISK (100 * MB)
enum { NOTICE_DAYS = 14 };

void check_certificate(json_t *checks, struct store *store) {
    AUTO_IDENTITY struct identity shown = {0};
    struct error failure;
    if (!store_shown_identity(store, &shown, &failure)) {
        check_add(checks, "certificate", CHECK_FAILED, "%s", failure.message);
        return;
    }
    int64_t left_ms = shown.expires_ms - os_now_ms();
    int64_t days = left_ms / DAY_MS;
    if (left_ms < 0)
        check_add(checks, "certificate", CHECK_WARNING, "has expired");
    else
        check_add(checks, "certificate", days < NOTICE_DAYS ? CHECK_WARNING : CHECK_OK,
                  "good for %s more day%s", amount_show(days, UNIT_COUNT).text,
                  days == 1 ? "" : "s");
    if (days < NOTICE_DAYS)
        check_remedy(checks, "Renew it with the same key, and restart the server. With a new key, "
                             "every peer needs a new invite.");
}

void check_port(json_t *checks, struct store *store, const char *platform) {
    AUTO_FREE char *address = NULL;
    AUTO_SOCKET os_socket trial = NO_SOCKET;
    struct error failure;
    bool running = instance_is_running(store_folder(store));
    if (!reach_listen_address(store, &address, &failure) ||
        (!running && !socket_listen(address, &trial, &failure))) {
        check_add(checks, "port", CHECK_WARNING, "%s", failure.message);
        return;
    }
    struct authority authority = {0};
    bool is_local = authority_parse(address, &authority) && host_is_loopback(authority.host);
    check_add(checks, "port", CHECK_OK, "%s %s%s",
              running ? "the server listens on" : "no server runs; it can listen on", address,
              is_local ? ", which only this machine can reach" : "");
    if (!is_local && text_equal(platform, "wsl2"))
        check_remedy(checks, "Other machines reach WSL2 only with networkingMode=mirrored in "
                             ".wslconfig, or through `netsh interface portproxy`.");
}

void check_disk(json_t *checks, uint64_t free_bytes, const struct limits *limits) {
    int64_t left = (int64_t)free_bytes;
    /* A project's original bytes are kept beside it. */
    if (left >= ALMOST_NO_DISK && left >= 2 * limits->unpacked_bytes) {
        check_add(checks, "disk", CHECK_OK, "%s free", amount_show(left, UNIT_BYTES).text);
        return;
    }
    check_add(checks, "disk", left < ALMOST_NO_DISK ? CHECK_FAILED : CHECK_WARNING,
              "only %s free, too little for the largest project allowed",
              amount_show(left, UNIT_BYTES).text);
    check_remedy(checks, "Free some space, lower `guestroom limit --unpacked-bytes`, or move the "
                         "state folder and set GUESTROOM_HOME.");
}

void check_jail_gaps(json_t *checks, const struct sandbox_status *sandbox) {
    if (text_equal(sandbox->mechanism, "bubblewrap") && !sandbox->landlock) {
        check_add(checks, "landlock", CHECK_WARNING,
                  "this kernel has none: with the shell off, a program that comes with a project "
                  "could still be started");
        check_remedy(checks, "Use Linux 5.13 or later, with landlock in its lsm= list.");
    }
    if (sandbox->shows_roots_files) {
        check_add(
            checks, "root", CHECK_WARNING,
            "served by root on this system, an agent can read files in /usr that only root may");
        check_remedy(checks, "Serve as an ordinary user.");
    }
    if (sandbox->without_proc) {
        check_add(checks, "/proc", CHECK_WARNING,
                  "this container lets no jail have one, and Claude Code fails without it");
        check_remedy(checks, "Start the container with `--security-opt systempaths=unconfined` "
                             "(podman: `--security-opt unmask=ALL`).");
    }
    check_add(checks, "resources", CHECK_OK, "a run's memory and processes are bounded by %s",
              sandbox->resource_control);
}

void check_state_folder(json_t *checks, const char *folder, uint32_t mode,
                        const struct sandbox_status *sandbox) {
    const char *name = "state folder";
    if (sandbox->state_on_windows_drive) {
        check_add(checks, name, CHECK_WARNING,
                  "%s is on a Windows drive, which is slow, loses file modes and does not keep "
                  "your keys private",
                  folder);
        check_remedy(checks, "Move it to the Linux disk, such as ~/.local/state/guestroom.");
    } else if (!text_equal(sandbox->platform, "windows") && (mode & 077) != 0) {
        check_add(checks, name, CHECK_WARNING, "%s is open to other users", folder);
        check_remedy(checks, "chmod 700 '%s'", folder);
    } else {
        check_add(checks, name, CHECK_OK, "%s", folder);
    }
}
