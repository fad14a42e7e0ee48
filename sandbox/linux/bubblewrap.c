/* The kernel jail on Linux. But for overlays, it uses only options that bubblewrap 0.4 has. */
#include "base/file.h"
#include "base/memory.h"
#include "base/os/posix/descriptor.h"
#include "base/os/system.h"
#include "sandbox/environment.h"
#include "sandbox/helper/protocol.h"
#include "sandbox/helper_file.h"
#include "sandbox/linux/call_filter.h"
#include "sandbox/linux/devices.h"
#include "sandbox/linux/etc_copy.h"
#include "sandbox/linux/landlock.h"
#include "sandbox/linux/mounts.h"
#include "sandbox/linux/overlay.h"
#include "sandbox/linux/public_usr.h"
#include "sandbox/options.h"
#include "sandbox/paths.h"
#include "sandbox/supervisor.h"

#include <sys/mman.h>

/* The same in every run, since agents file their history under the project's path. */
#define PROJECT "/project"
#define HOME "/guest"
#define HELPER "/.helper"
#define GATEWAY_PORT "7445"

static const struct jail_layout layout = {
    .view = {PROJECT, HOME, "http://127.0.0.1:" GATEWAY_PORT, .has_own_loopback = true},
    .temp = "/tmp",
    .search_path = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin:/usr/local/go/bin",
};

/* Joins its input and output to HOST PORT, for ssh and git://, which ignore the proxy variables. */
#define CONNECT_SCRIPT                                                                             \
    "#!/bin/bash\n"                                                                                \
    "if [[ ,$no_proxy, == *,\"$1\",* ]]; then\n"                                                   \
    "    exec 3<>\"/dev/tcp/$1/$2\" || exit\n"                                                     \
    "else\n"                                                                                       \
    "    exec 3<>/dev/tcp/127.0.0.1/" GATEWAY_PORT " || exit\n"                                    \
    "    [[ $1 == *:* ]] && set -- \"[$1]\" \"$2\"\n"                                              \
    "    printf 'CONNECT %s:%s HTTP/1.1\\r\\n\\r\\n' \"$1\" \"$2\" >&3\n"                          \
    "    read -r _ status reason <&3\n"                                                            \
    "    [[ $status == 200 ]] || { echo \"$reason\" >&2; exit 1; }\n"                              \
    "    read -r _ <&3\n"                                                                          \
    "fi\n"                                                                                         \
    "cat <&3 2>/dev/null &\n"                                                                      \
    "exec cat >&3\n"

static const struct made_up_file made_up_files[] = {
    {"/etc/passwd", "guest:x:1000:1000:Guest:" HOME ":/bin/bash\n"
                    "nobody:x:65534:65534:Nobody:/:/bin/false\n"},
    {"/etc/group", "guest:x:1000:\nnogroup:x:65534:\n"},
    {"/etc/hostname", JAIL_HOST_NAME "\n"},
    {"/etc/hosts", "127.0.0.1 localhost " JAIL_HOST_NAME " localhost.localdomain\n"
                   "::1 localhost ip6-localhost\n"},
    /* Where systemd's module is installed, it answers for every name below localhost. Where it
     * is not, the second "files" has an unknown name fail as such, and not as a system error. */
    {"/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files myhostname files\n"},
    /* Nobody is there to confirm a new server's key. */
    {"/etc/ssh/ssh_config", "ProxyCommand " JAIL_CONNECT " %h %p\n"
                            "StrictHostKeyChecking accept-new\n"},
    {JAIL_CONNECT, CONNECT_SCRIPT},
    /* It makes the folder that the host's own is mounted on. */
    {"/etc/alternatives/README", ""},
    {0},
};

/* What bubblewrap reads from descriptors, which follow the helper's socket. */
enum { FEED_OPTIONS, FEED_FILTER, FEED_COUNT };

static char *find_program(void) {
    const char *name = os_env("GUESTROOM_BWRAP") ? os_env("GUESTROOM_BWRAP") : "bwrap";
    if (strchr(name, '/'))
        return text_copy(name);
    AUTO_STRINGS struct string_list folders = {0};
    string_list_split(&folders, os_env("PATH") ? os_env("PATH") : "/usr/bin:/usr/local/bin", ":");
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *path = path_join(folders.items[i], name);
        if (path[0] == '/' && access(path, X_OK) == 0)
            return STEAL(path);
    }
    return NULL;
}

static void add_feed(struct string_list *options, const char *option, size_t feed) {
    string_list_add(options, option);
    string_list_format(options, "%zu", HELPER_SOCKET + 1 + feed);
}

static void add_namespaces(struct string_list *options) {
    ADD_WORDS(options, "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL");
    ADD_WORDS(options, "--unshare-pid", "--as-pid-1", "--die-with-parent", "--new-session");
    ADD_WORDS(options, "--unshare-net", "--unshare-ipc", "--unshare-cgroup-try");
    ADD_WORDS(options, "--unshare-uts", "--hostname", JAIL_HOST_NAME);
    add_feed(options, "--seccomp", FEED_FILTER);
}

/* With no capability at all, root still owns the host's devices and the kernel's files. */
static void shield_from_root(const struct jail *jail, struct string_list *options) {
    devices_add_copies(jail->spec.scratch, options);
    if (!jail->without_proc)
        ADD_WORDS(options, "--remount-ro", "/proc");
}

/* Temporary files go to the run's folder on disk, where they are counted, and never to memory. */
static bool add_own_places(const struct jail *jail, struct string_list *options,
                           struct error *err) {
    AUTO_FREE char *helper = NULL;
    AUTO_FREE char *shared_memory = path_join(jail->spec.scratch, "shm");
    if (!helper_file_place(jail->spec.state, &helper, err) || !folder_make(shared_memory, err))
        return false;
    bool edits = jail->spec.policy->on[CONTROL_EDITS];
    if (!edits || !jail->overlaid)
        ADD_WORDS(options, edits ? "--bind" : "--ro-bind", jail->spec.project, PROJECT);
    else if (!overlay_add_options(&jail->spec, PROJECT, options, err))
        return false;
    ADD_WORDS(options, "--bind", jail->spec.home, HOME, "--bind", jail->temp, "/tmp");
    ADD_WORDS(options, "--dev", "/dev", "--bind", shared_memory, "/dev/shm");
    ADD_WORDS(options, "--ro-bind", helper, HELPER, "--symlink", "/tmp", "/var/tmp");
    if (!jail->without_proc)
        ADD_WORDS(options, "--proc", "/proc");
    if (geteuid() == 0)
        shield_from_root(jail, options);
    return true;
}

static bool add_etc(const struct jail *jail, struct string_list *options, struct error *err) {
    AUTO_FREE char *copy = NULL;
    if (!etc_copy_place(jail->spec.state, made_up_files, &copy, err))
        return false;
    ADD_WORDS(options, "--ro-bind", copy, "/etc");
    /* Nothing but links, and too many to copy. */
    if (jail->spec.policy->on[CONTROL_SHELL])
        ADD_WORDS(options, "--ro-bind-try", "/etc/alternatives", "/etc/alternatives");
    return true;
}

static void show_all(struct mounts *mounts, const struct string_list *paths) {
    for (size_t i = 0; i < paths->count; i++)
        if (paths->items[i][0] == '/' && !path_is_within(paths->items[i], HOME))
            mounts_show(mounts, paths->items[i]);
}

/* A file reads as empty, since a tool may fail on settings that it can't open. */
static bool hide_all(const struct jail *jail, const struct string_list *paths,
                     struct mounts *mounts, struct error *err) {
    for (size_t i = 0; i < paths->count; i++) {
        struct file_stamp stamp;
        if (!os_stat(paths->items[i], &stamp))
            continue;
        if (stamp.kind == FILE_FOLDER) {
            mounts_hide(mounts, paths->items[i]);
            continue;
        }
        /* Maven takes an empty file for a broken one. */
        const char *text = text_ends_with(paths->items[i], "/settings.xml") ? "<settings/>\n" : "";
        AUTO_FREE char *blank = path_join(jail->spec.scratch, *text ? "blank.xml" : "blank");
        if (!file_exists(blank) && !file_replace(blank, text, strlen(text), SURVIVE_CRASH, err))
            return false;
        mounts_replace(mounts, paths->items[i], blank);
    }
    return true;
}

static bool add_host_files(const struct jail *jail, const struct launch *launch, const char *usr,
                           struct string_list *options, struct error *err) {
    AUTO_MOUNTS struct mounts mounts = {.usr = usr};
    mounts_add_system(&mounts, jail->spec.policy->on[CONTROL_SHELL]);
    show_all(&mounts, &launch->readable);
    show_all(&mounts, &launch->programs);
    if (!hide_all(jail, &launch->hidden, &mounts, err))
        return false;
    mounts_hide(&mounts, jail->spec.state);
    AUTO_FREE char *user_home = os_user_home();
    if (user_home)
        mounts_hide_home(&mounts, user_home);

    for (size_t i = 0; i < mounts.shown.count; i++) {
        const char *path = mounts.shown.items[i];
        if (path_is_within(path, PROJECT) || path_is_within("/tmp", path))
            return error_set(err, ERROR_AGENT_UNAVAILABLE,
                             "the agent's files are in %s, where the jail has files of its own; "
                             "the host must move them to a folder of their own",
                             path);
    }
    mounts_add_options(&mounts, options);
    return true;
}

static bool fill(int feed, const void *bytes, size_t size, struct error *err) {
    return os_write_at(feed, bytes, size, 0) || error_system(err, "cannot prepare the jail");
}

/* The options go by descriptor because a command line is open to all in /proc. */
static bool fill_feeds(const struct string_list *options, int *feeds, struct error *err) {
    for (size_t i = 0; i < FEED_COUNT; i++)
        if ((feeds[i] = memfd_create("guestroom", MFD_CLOEXEC)) < 0)
            return error_system(err, "cannot prepare the jail");
    AUTO_BUFFER struct buffer words = {0};
    for (size_t i = 0; i < options->count; i++)
        buffer_add(&words, options->items[i], strlen(options->items[i]) + 1);
    const struct buffer *filter = call_filter_get(FILTER_JAIL, err);
    return filter && fill(feeds[FEED_OPTIONS], words.data, words.size, err) &&
           fill(feeds[FEED_FILTER], filter->data, filter->size, err);
}

static bool start_helper(struct jail *jail, const struct launch *launch, const int *feeds,
                         struct error *err) {
    AUTO_FREE char *bubblewrap = find_program();
    if (!bubblewrap)
        return error_set(err, ERROR_NO_JAIL, "bubblewrap is gone");
    AUTO_STRINGS struct string_list command = {0};
    string_list_add(&command, bubblewrap);
    add_feed(&command, "--args", FEED_OPTIONS);
    ADD_WORDS(&command, HELPER, HELPER_INSIDE, GATEWAY_PORT);

    const bool *on = jail->spec.policy->on;
    AUTO_STRINGS struct string_list programs = {0};
    if (!on[CONTROL_SHELL]) {
        string_list_add(&programs, launch->arguments.items[0]);
        string_list_add_all(&programs, &launch->programs);
        mounts_list_loaders(&programs);
    }
    struct supervisor_spec spec = {
        .command = &command,
        .descriptors = feeds,
        .descriptor_count = FEED_COUNT,
        .arguments = &launch->arguments,
        .input = &launch->input,
        .programs = &programs,
        .required = FOUND_FILES_CONFINED | FOUND_NETWORK_CONFINED | FOUND_CALLS_FILTERED |
                    (on[CONTROL_EDITS] ? 0U : FOUND_PROJECT_READ_ONLY),
    };
    if (!supervisor_start(jail, &spec, err))
        return false;
    jail->facts = confined_facts(jail->facts, jail->spec.policy);
    return true;
}

static bool start(struct jail *jail, const struct launch *launch, struct error *err) {
    AUTO_STRINGS struct string_list options = {0};
    add_namespaces(&options);
    AUTO_PUBLIC_USR struct public_usr usr = public_usr_begin(jail->spec.scratch);
    if (!add_own_places(jail, &options, err) || !add_etc(jail, &options, err) ||
        !add_host_files(jail, launch, usr.path, &options, err))
        return false;
    ADD_WORDS(&options, "--remount-ro", "/dev", "--remount-ro", "/");

    int feeds[FEED_COUNT];
    memset(feeds, -1, sizeof feeds);
    bool started = fill_feeds(&options, feeds, err) && start_helper(jail, launch, feeds, err);
    for (size_t i = 0; i < FEED_COUNT; i++)
        os_close(&feeds[i]);
    return started;
}

static bool stop(struct jail *jail, struct error *err) {
    bool orderly = supervisor_stop(jail, err);
    if (jail->overlaid && !jail->spec.discards_writes &&
        !overlay_fold(&jail->spec, &jail->lost_writes))
        return error_set(err, jail->lost_writes.code, "%s", jail->lost_writes.message);
    return orderly;
}

static bool has_landlock(void) {
    return landlock_version() >= 1;
}

const struct jail_backend *const jail_kernel = &(const struct jail_backend){
    .mechanism = "bubblewrap",
    .layout = &layout,
    .start = start,
    .check = supervisor_check,
    .stop = stop,
    .has_overlays = true,
    .freezer = &supervisor_freezer,
    .find_program = find_program,
    .diagnose = diagnose_bubblewrap,
    .has_landlock = has_landlock,
    .shows_roots_files = public_usr_is_lacking,
};
