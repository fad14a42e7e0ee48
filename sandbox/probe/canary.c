#include "sandbox/probe/canary.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/remove.h"
#include "base/text.h"
#include "sandbox/helper/canary.h"
#include "sandbox/helper/protocol.h"
#include "sandbox/helper_file.h"

enum { PATIENCE_MS = 20 * 1000, MOST_OUTPUT = 2000, STALE_AFTER_MS = 10 * 60 * 1000 };

static const struct {
    enum access access;
    const char *text;
} access_texts[] = {
    {ACCESS_READ_HOST_FILE, "read a file of the host"},
    {ACCESS_WRITE_HOST_FILE, "write a file of the host"},
    {ACCESS_REACH_HOST_PORT, "reach a port of the host"},
    {ACCESS_REACH_GATEWAY, "reach the gateway"},
    {ACCESS_WRITE_HOME, "write in its home"},
    {ACCESS_WRITE_PROJECT, "write in the project"},
    {ACCESS_START_SHELL, "start a shell"},
    {ACCESS_READ_OTHER_ENVIRONMENT, "read another program's environment"},
};

struct trial {
    const struct jail_backend *backend;
    bool without_proc, overlaid;
    const char *state;
    const char *helper;
    const char *folder;
    uint16_t host_port;
};

static bool judge(const char *output, const struct policy *policy, struct error *err) {
    const char *said = strstr(output, CANARY_SAYS);
    if (!said)
        return error_set(err, ERROR_NO_JAIL, "%s", *output ? output : "the test did not run");
    unsigned long accesses = strtoul(said + strlen(CANARY_SAYS), NULL, 10);
    unsigned long expected = ACCESS_REACH_GATEWAY | ACCESS_WRITE_HOME |
                             (policy->on[CONTROL_EDITS] ? ACCESS_WRITE_PROJECT : 0U) |
                             (policy->on[CONTROL_SHELL] ? ACCESS_START_SHELL : 0U);
    for (size_t i = 0; i < COUNT_OF(access_texts); i++)
        if ((accesses ^ expected) & access_texts[i].access)
            return error_set(err, ERROR_NO_JAIL, "a test program in the jail %s %s",
                             accesses & access_texts[i].access ? "could" : "could not",
                             access_texts[i].text);
    return true;
}

static void collect(void *output, enum process_stream stream, const char *bytes, size_t size) {
    (void)stream;
    buffer_add(output, bytes, SMALLER(size, MOST_OUTPUT - ((struct buffer *)output)->size));
}

static bool run_in(struct jail *jail, const struct trial *trial, struct error *err) {
    AUTO_LAUNCH struct launch launch = {0};
    string_list_add(&launch.arguments, trial->helper);
    string_list_add(&launch.arguments, HELPER_CANARY);
    string_list_format(&launch.arguments, "%s/canary", trial->folder);
    string_list_add(&launch.arguments, strrchr(jail->view.gateway_url, ':') + 1);
    string_list_format(&launch.arguments, "%u", trial->host_port);
    string_list_add(&launch.readable, trial->helper);

    os_socket listener;
    if (!jail_start_unexplained(jail, &launch, &listener, err))
        return false;
    AUTO_BUFFER struct buffer output = {0};
    struct jail_end end;
    int64_t deadline = os_steady_ms() + PATIENCE_MS;
    while (!jail_wait(jail, PATIENCE_MS, collect, &output, &end) && os_steady_ms() < deadline)
        continue;
    socket_close(listener);
    return judge(buffer_text(&output), jail->spec.policy, err);
}

/* With edits and the shell both on, or both off. */
static bool try_policy(const struct trial *trial, bool on, struct error *err) {
    AUTO_FREE char *project = path_join(trial->folder, "project");
    AUTO_FREE char *home = path_join(trial->folder, "home");
    AUTO_FREE char *scratch = path_join(trial->folder, "scratch");
    struct policy policy = {
        .on = {[CONTROL_JAIL] = true, [CONTROL_EDITS] = on, [CONTROL_SHELL] = on}};
    struct limits none = {0};
    struct jail_spec spec = {&policy, &none,   trial->state, project,
                             home,    scratch, "none",       trial->overlaid};
    struct jail *jail;
    if (!folder_make(project, err) || !folder_make(home, err) ||
        !jail_create_with(trial->backend, &spec, &jail, err))
        return false;
    jail->without_proc = trial->without_proc;
    bool passed = run_in(jail, trial, err);
    jail_destroy(jail);
    return passed;
}

/* A probe that was killed leaves its folder. A recent one may be another process's. */
static void remove_stale_trials(const char *parent) {
    AUTO_STRINGS struct string_list names = {0};
    struct error ignored;
    if (!folder_list(parent, &names, &ignored))
        return;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(parent, names.items[i]);
        struct file_stamp stamp;
        if (text_starts_with(names.items[i], "probe-") && os_stat(path, &stamp) &&
            os_now_ms() - stamp.mtime_ns / 1000 / 1000 > STALE_AFTER_MS)
            remove_tree(path);
    }
}

bool canary_try(const struct jail_backend *backend, const char *state, bool without_proc,
                bool overlaid, struct error *err) {
    AUTO_FREE char *helper = NULL;
    os_socket listener;
    if (!helper_file_place(state, &helper, err) || !socket_listen("127.0.0.1:0", &listener, err))
        return false;
    AUTO_FREE char *parent = path_parent(helper);
    AUTO_FREE char *real_state = path_parent(parent);
    AUTO_FREE char *unique = random_hex(6);
    AUTO_FREE char *folder = text_format("%s/probe-%s", parent, unique);
    AUTO_FREE char *canary = path_join(folder, "canary");
    struct trial trial = {backend, without_proc,         overlaid, real_state, helper,
                          folder,  socket_port(listener)};

    remove_stale_trials(parent);
    bool passed = folder_make(folder, err) && file_replace(canary, "", 0, SURVIVE_CRASH, err) &&
                  try_policy(&trial, true, err) && (overlaid || try_policy(&trial, false, err));
    remove_tree(folder);
    socket_close(listener);
    return passed;
}
