#include "sandbox/supervisor.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/posix/descriptor.h"
#include "base/os/system.h"
#include "base/text.h"
#include "sandbox/bounds.h"
#include "sandbox/freeze.h"
#include "sandbox/helper/protocol.h"
#include "sandbox/helper_file.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

enum { PATIENCE_MS = 20 * 1000, MOST_COMPLAINT = 600, MOST_DESCRIPTORS = 8 };

struct supervisor {
    int link;
    /* As the host knows it; 0 in a jail that numbers its own processes. */
    pid_t program;
    char *mark;
    struct bounds *bounds;
    /* As the helper has reported. */
    uint64_t segment_bytes;
    bool has_ended;
    struct process_tree frozen;
};

/* False if the helper is gone or silent. */
static bool receive(struct supervisor *supervisor, struct report *out, int *descriptor) {
    int64_t deadline = os_steady_ms() + PATIENCE_MS;
    for (size_t done = 0; done < sizeof *out;) {
        struct pollfd link = {supervisor->link, POLLIN, 0};
        if (poll(&link, 1, PATIENCE_MS) <= 0) {
            if (os_steady_ms() >= deadline)
                return false;
            continue;
        }
        ssize_t got = os_receive(link.fd, (char *)out + done, sizeof *out - done, descriptor);
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    out->cause[sizeof out->cause - 1] = '\0';
    return true;
}

static void collect(void *complaint, enum process_stream stream, const char *bytes, size_t size) {
    size_t room = MOST_COMPLAINT - ((struct buffer *)complaint)->size;
    if (stream == PROCESS_STDERR)
        buffer_add(complaint, bytes, SMALLER(size, room));
}

/* The helper never spoke, so whatever was to start it has said why. */
static bool fail_with_complaint(struct jail *jail, struct error *err) {
    AUTO_BUFFER struct buffer complaint = {0};
    int exit_code = -1;
    int64_t deadline = os_steady_ms() + 1000;
    while (!process_wait(jail->process, 1000, collect, &complaint, &exit_code) &&
           os_steady_ms() < deadline)
        continue;
    if (complaint.size > 0)
        return error_set(err, ERROR_NO_JAIL, "%s", text_trim(complaint.data));
    if (exit_code < 0)
        return error_set(err, ERROR_NO_JAIL, "it did not start in time");
    return error_set(err, ERROR_NO_JAIL, "it ended with code %d and said nothing", exit_code);
}

static void add_record(struct buffer *plan, enum plan_record kind, const char *text) {
    buffer_add_byte(plan, (char)kind);
    buffer_add(plan, text, strlen(text) + 1);
}

static void add_records(struct buffer *plan, enum plan_record kind, const struct string_list *all) {
    for (size_t i = 0; all && i < all->count; i++)
        add_record(plan, kind, all->items[i]);
}

static bool send_plan(const struct jail *jail, const struct supervisor_spec *spec) {
    const struct supervisor *supervisor = jail->own;
    AUTO_FREE char *processes = text_format("%" PRId64, jail->spec.limits->processes);
    AUTO_FREE char *required = text_format("%u", spec->required);
    AUTO_BUFFER struct buffer plan = {0};
    add_records(&plan, PLAN_ARGUMENT, spec->arguments);
    add_records(&plan, PLAN_VARIABLE, &jail->environment);
    add_records(&plan, PLAN_PROGRAM, spec->programs);
    add_record(&plan, PLAN_FOLDER, jail->view.project);
    add_record(&plan, PLAN_MARK, supervisor->mark);
    add_record(&plan, PLAN_CANARY, jail->temp);
    add_record(&plan, PLAN_PROCESSES, processes);
    add_record(&plan, PLAN_REQUIRED, required);
    uint32_t size = (uint32_t)plan.size;
    return os_write(supervisor->link, &size, sizeof size) &&
           os_write(supervisor->link, plan.data, plan.size);
}

static bool spawn(struct jail *jail, const struct supervisor_spec *spec, struct error *err) {
    int ends[2];
    if (!os_socket_pair(ends))
        return error_system(err, "cannot make a socket for the jail");
    AUTO_CLOSE int helper_end = ends[1];
    struct supervisor *supervisor = jail->own = memory_alloc(sizeof *supervisor);
    supervisor->link = ends[0];
    supervisor->mark = text_format("HOME=%s", jail->view.home);

    int descriptors[MOST_DESCRIPTORS] = {helper_end};
    size_t count = SMALLER(1 + spec->descriptor_count, MOST_DESCRIPTORS);
    for (size_t i = 1; i < count; i++)
        descriptors[i] = spec->descriptors[i - 1];
    /* The program could read this environment in /proc, so it is empty. */
    struct process_spec process = {
        .arguments = spec->command,
        .environment = &(struct string_list){0},
        .input = spec->input,
        .input_stays_open = jail->launch.input_stays_open,
        .descriptors = descriptors,
        .descriptor_count = count,
    };
    if (process_start(jail->process, &process, err))
        return true;
    err->code = ERROR_NO_JAIL;
    return false;
}

bool supervisor_start(struct jail *jail, const struct supervisor_spec *spec, struct error *err) {
    if (!spawn(jail, spec, err))
        return false;
    struct supervisor *supervisor = jail->own;
    struct report report;
    AUTO_CLOSE int listener = -1;
    if (!receive(supervisor, &report, &listener))
        return fail_with_complaint(jail, err);

    if (report.kind == REPORT_READY) {
        supervisor->bounds = bounds_begin(&jail->spec, (pid_t)process_id(jail->process),
                                          supervisor->mark, jail->backend->layout != NULL);
        if (!send_plan(jail, spec) || !receive(supervisor, &report, &listener))
            return fail_with_complaint(jail, err);
    }
    if (report.kind != REPORT_STARTED)
        return error_set(err,
                         report.kind == REPORT_NO_PROGRAM ? ERROR_AGENT_UNAVAILABLE : ERROR_NO_JAIL,
                         "%s", report.cause);

    if (jail->backend->layout)
        jail->listener = steal_fd(&listener);
    else
        supervisor->program = report.program_id;
    return true;
}

bool supervisor_start_outside(struct jail *jail, const struct string_list *arguments,
                              const struct buffer *input, struct error *err) {
    AUTO_FREE char *helper = NULL;
    if (!helper_file_place(jail->spec.state, &helper, err))
        return false;
    AUTO_STRINGS struct string_list command = {0};
    string_list_add(&command, helper);
    string_list_add(&command, HELPER_OUTSIDE);
    struct supervisor_spec spec = {.command = &command, .arguments = arguments, .input = input};
    return supervisor_start(jail, &spec, err);
}

/* Takes one report about the running program. False once there can be no more. */
static bool receive_progress(struct supervisor *supervisor) {
    struct report report;
    AUTO_CLOSE int unasked = -1;
    if (supervisor->has_ended || !receive(supervisor, &report, &unasked))
        return false;
    supervisor->has_ended = report.kind == REPORT_ENDED;
    if (report.kind != REPORT_SEGMENTS)
        return false;
    supervisor->segment_bytes = report.segment_bytes;
    return true;
}

bool supervisor_check(struct jail *jail, struct error *err) {
    struct supervisor *supervisor = jail->own;
    while (poll(&(struct pollfd){supervisor->link, POLLIN, 0}, 1, 0) > 0 &&
           receive_progress(supervisor))
        continue;
    return bounds_check(supervisor->bounds, supervisor->segment_bytes, jail->watchdog.held, err);
}

bool supervisor_stop(struct jail *jail, struct error *err) {
    AUTO_FREE struct supervisor *supervisor = STEAL(jail->own);
    if (!supervisor)
        return true;
    shutdown(supervisor->link, SHUT_WR);
    while (supervisor->bounds && receive_progress(supervisor))
        continue;
    bool orderly = supervisor->has_ended;
    if (orderly)
        process_await_exit(jail->process, PATIENCE_MS);
    else if (supervisor->program > 1)
        kill(-supervisor->program, SIGKILL);
    process_kill(jail->process);

    bounds_end(supervisor->bounds);
    close(supervisor->link);
    free(supervisor->mark);
    process_tree_free(&supervisor->frozen);
    return orderly || error_set(err, ERROR_SYSTEM, "the jail was killed before its program ended");
}

/* The helper goes on, so that it can still end them. */
static bool freeze(struct jail *jail) {
    struct supervisor *supervisor = jail->own;
    return freeze_descendants(bounds_helper(supervisor->bounds), &supervisor->frozen);
}

static bool is_intact(const struct jail *jail) {
    return freeze_holds(&((const struct supervisor *)jail->own)->frozen);
}

static void thaw(struct jail *jail) {
    struct process_tree *frozen = &((struct supervisor *)jail->own)->frozen;
    /* Children first, so that no shell finds a job of its own stopped. */
    for (size_t i = frozen->count; i-- > 0;)
        kill(frozen->members[i], SIGCONT);
    process_tree_free(frozen);
}

const struct jail_freezer supervisor_freezer = {freeze, is_intact, thaw};
