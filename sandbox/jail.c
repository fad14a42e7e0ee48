#include "sandbox/backend_internal.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "policy/shared_tree.h"
#include "sandbox/environment.h"
#include "sandbox/toolchains/toolchains.h"

/* A program that needs /proc seldom says so when it fails. */
static const char no_proc_note[] =
    "\nguestroom: this jail has no /proc, which many agents need; the host should start its "
    "container with `--security-opt systempaths=unconfined` (podman: `unmask=ALL`)\n";

static bool make_folders(const struct jail *jail, struct error *err) {
    AUTO_STRINGS struct string_list folders = {0};
    string_list_add(&folders, jail->temp);
    environment_folders(os_name(), jail->spec.home, &folders);
    for (size_t i = 0; i < folders.count; i++)
        if (!folder_make(folders.items[i], err))
            return false;
    return true;
}

static bool set_view(struct jail *jail, struct error *err) {
    if (jail->backend->layout) {
        jail->view = jail->backend->layout->view;
        return true;
    }
    if (!socket_listen("127.0.0.1:0", &jail->listener, err))
        return false;
    snprintf(jail->gateway_url, sizeof jail->gateway_url, "http://127.0.0.1:%u",
             socket_port(jail->listener));
    jail->view = (struct jail_view){jail->spec.project, jail->spec.home, jail->gateway_url, false};
    return true;
}

bool jail_create_with(const struct jail_backend *backend, const struct jail_spec *spec,
                      struct jail **out, struct error *err) {
    AUTO_FREE char *mark = text_format("%s" SHARED_TREE_SUFFIX, spec->project);
    bool overlaid = spec->discards_writes || file_exists(mark);
    if (overlaid && !backend->has_overlays)
        return error_set(err, ERROR_NO_JAIL,
                         "this workspace needs an overlay, and the jail has none; run it again");
    struct jail *jail = memory_alloc(sizeof *jail);
    *jail = (struct jail){
        .spec = *spec,
        .backend = backend,
        .overlaid = overlaid,
        .temp = path_join(spec->scratch, "tmp"),
        .listener = NO_SOCKET,
        .facts.mechanism = backend->mechanism,
    };
    if (!process_new(&jail->process, err) || !make_folders(jail, err) || !set_view(jail, err)) {
        jail_destroy(jail);
        return false;
    }
    *out = jail;
    return true;
}

const struct jail_view *jail_view(const struct jail *jail) {
    return &jail->view;
}

bool jail_has_program(const struct jail *jail, const char *name) {
    const struct jail_layout *layout = jail->backend->layout;
    const char *search_path = layout ? layout->search_path : os_env("PATH");
    AUTO_STRINGS struct string_list folders = {0};
    string_list_split(&folders, search_path ? search_path : "/usr/local/bin:/usr/bin:/bin", ":");
    for (size_t i = 0; i < folders.count; i++) {
        AUTO_FREE char *path = path_join(folders.items[i], name);
        if (path[0] == '/' && file_exists(path))
            return true;
    }
    return false;
}

bool jail_start_unexplained(struct jail *jail, const struct launch *asked, os_socket *listener,
                            struct error *err) {
    const struct jail_layout *layout = jail->backend->layout;
    jail->launch = launch_copy(asked);
    struct launch *launch = &jail->launch;
    if (!toolchains_lend(jail->spec.policy, jail->spec.state, jail->view.home, launch, err))
        return false;

    struct environment_spec environment = {
        .system = os_name(),
        .policy = jail->spec.policy,
        .view = &jail->view,
        .temp = layout ? layout->temp : jail->temp,
        .search_path = layout ? layout->search_path : NULL,
        .gateway_key = jail->spec.gateway_key,
        .host_variable = os_env,
    };
    environment_build(&environment, launch, &jail->environment);
    jail->watchdog = watchdog_start(&jail->spec);
    jail->watchdog.project_is_overlaid = jail->overlaid;

    jail->running = true;
    if (!jail->backend->start(jail, launch, err)) {
        jail_stop(jail);
        return false;
    }
    *listener = jail->listener;
    jail->listener = NO_SOCKET;
    return true;
}

struct jail_facts confined_facts(struct jail_facts facts, const struct policy *policy) {
    facts.files_confined = true;
    facts.network_confined = true;
    facts.project_read_only = !policy->on[CONTROL_EDITS];
    facts.programs_confined = !policy->on[CONTROL_SHELL];
    return facts;
}

struct jail_facts jail_describe(const struct jail *jail) {
    return jail->facts;
}

static void enforce_limits(struct jail *jail) {
    struct error *failure = &jail->end.failure;
    if (!jail->backend->check(jail, failure) || !watchdog_check_disk(&jail->watchdog, failure))
        jail_stop(jail);
}

struct relay {
    process_listener *listen;
    void *context;
    bool used;
};

static void relay_output(void *context, enum process_stream stream, const char *bytes,
                         size_t size) {
    struct relay *relay = context;
    relay->used = true;
    if (relay->listen)
        relay->listen(relay->context, stream, bytes, size);
}

bool jail_wait(struct jail *jail, int64_t most_ms, process_listener *listen, void *context,
               struct jail_end *out) {
    struct relay relay = {listen, context, false};
    for (int64_t start = os_steady_ms();;) {
        if (jail->running && watchdog_is_due(&jail->watchdog))
            enforce_limits(jail);

        int64_t left = most_ms - (os_steady_ms() - start);
        int64_t slice = SMALLER(left, watchdog_ms_left(&jail->watchdog));
        if (process_wait(jail->process, slice, relay_output, &relay, &jail->end.exit_code))
            break;
        if (atomic_exchange(&jail->woken, false) || relay.used || slice == left)
            return false;
    }
    if (jail->running && jail->without_proc && jail->end.exit_code != 0)
        relay_output(&relay, PROCESS_STDERR, no_proc_note, strlen(no_proc_note));
    if (jail->running)
        enforce_limits(jail);
    jail_stop(jail);
    *out = jail->end;
    return true;
}

void jail_wake(struct jail *jail) {
    jail->woken = true;
    process_wake(jail->process);
}

void jail_send(struct jail *jail, const struct buffer *bytes) {
    process_send(jail->process, bytes);
}

void jail_end_input(struct jail *jail) {
    process_end_input(jail->process);
}

bool jail_freeze(struct jail *jail, struct error *err) {
    bool is_frozen =
        jail->running && jail->backend->freezer && jail->backend->freezer->freeze(jail);
    if (jail->running)
        enforce_limits(jail);
    watchdog_pause(&jail->watchdog);
    if (jail->end.failure.code != ERROR_NONE)
        *err = jail->end.failure;
    return is_frozen && jail->running;
}

bool jail_is_intact(const struct jail *jail) {
    return jail->backend->freezer->is_intact(jail);
}

void jail_thaw(struct jail *jail) {
    watchdog_resume(&jail->watchdog);
    jail->backend->freezer->thaw(jail);
}

void jail_stop(struct jail *jail) {
    if (!jail->running)
        return;
    jail->running = false;
    struct error breakdown;
    if (!jail->backend->stop(jail, &breakdown) && jail->end.failure.code == ERROR_NONE)
        jail->end.failure = breakdown;
}

bool jail_check_writes(const struct jail *jail, struct error *err) {
    if (jail->lost_writes.code != ERROR_NONE)
        *err = jail->lost_writes;
    return jail->lost_writes.code == ERROR_NONE;
}

void jail_destroy(struct jail *jail) {
    if (!jail)
        return;
    jail_stop(jail);
    process_free(jail->process);
    socket_close(jail->listener);
    launch_free(&jail->launch);
    string_list_free(&jail->environment);
    free(jail->temp);
    free(jail);
}
