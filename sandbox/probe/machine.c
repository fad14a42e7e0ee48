#include "sandbox/probe/machine.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/units.h"
#include "sandbox/paths.h"

/* Trimmed; empty if it can't be read. */
static char *read_text(const char *root, const char *name) {
    AUTO_FREE char *path = path_join(root, name);
    AUTO_BUFFER struct buffer text = {0};
    struct error ignored;
    return file_read(path, 4 * MB, &text, &ignored) ? text_trim(buffer_take(&text)) : text_copy("");
}

static bool reads(const char *root, const char *name, const char *wanted) {
    AUTO_FREE char *text = read_text(root, name);
    return text_equal(text, wanted);
}

static bool has(const char *root, const char *name) {
    AUTO_FREE char *path = path_join(root, name);
    return file_exists(path);
}

/* A custom kernel's name says nothing, and some cloud kernels say "microsoft" too. */
static enum wsl detect_wsl(const char *root) {
    AUTO_FREE char *release = read_text(root, "proc/sys/kernel/osrelease");
    if (text_starts_with(release, "4.4.") && text_ends_with(release, "-Microsoft"))
        return WSL_1;
    bool named = strstr(release, "-WSL2") || strstr(release, "-microsoft-standard");
    return named || has(root, "run/WSL") || has(root, "proc/sys/fs/binfmt_misc/WSLInterop")
               ? WSL_2
               : WSL_NONE;
}

static bool detect_container(const char *root) {
    AUTO_FREE char *manager = read_text(root, "run/systemd/container");
    return has(root, ".dockerenv") || has(root, "run/.containerenv") ||
           has(root, "run/secrets/kubernetes.io") || (*manager && !text_equal(manager, "wsl"));
}

struct machine machine_read(const char *root) {
    return (struct machine){
        .wsl = detect_wsl(root),
        .in_container = detect_container(root),
        .apparmor_restricts =
            reads(root, "proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1"),
        .namespaces_need_root = reads(root, "proc/sys/kernel/unprivileged_userns_clone", "0"),
        .namespaces_capped = reads(root, "proc/sys/user/max_user_namespaces", "0"),
    };
}

bool machine_equal(const struct machine *a, const struct machine *b) {
    return a->wsl == b->wsl && a->in_container == b->in_container &&
           a->apparmor_restricts == b->apparmor_restricts &&
           a->namespaces_need_root == b->namespaces_need_root &&
           a->namespaces_capped == b->namespaces_capped;
}

const char *machine_platform(const struct machine *machine) {
    return machine->wsl == WSL_2 && !machine->in_container ? "wsl2" : os_name();
}

bool machine_is_windows_drive(const char *root, const char *path) {
    enum { SOURCE, MOUNT_POINT, TYPE, OPTIONS };
    AUTO_FREE char *table = read_text(root, "proc/mounts");
    AUTO_STRINGS struct string_list mounts = {0};
    string_list_split(&mounts, table, "\n");

    /* A later mount covers an earlier one. */
    bool is_drive = false;
    for (size_t i = 0; i < mounts.count; i++) {
        AUTO_STRINGS struct string_list fields = {0};
        string_list_split(&fields, mounts.items[i], " ");
        if (fields.count > OPTIONS && path_is_within(path, fields.items[MOUNT_POINT]))
            is_drive = text_equal(fields.items[TYPE], "drvfs") ||
                       text_starts_with(fields.items[SOURCE], "drvfs") ||
                       strstr(fields.items[OPTIONS], "aname=drvfs");
    }
    return is_drive;
}
