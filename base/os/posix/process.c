#include "base/os/process.h"

#include "base/memory.h"
#include "base/os/posix/descriptor.h"
#include "base/os/posix/spawn.h"
#include "base/os/system.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>

/* What a wait listens to. The first three are the other ends of the child's own 0, 1 and 2. */
enum { INPUT, OUTPUT, ERRORS, WAKE, EXIT, SOURCE_COUNT };

enum { BLOCK = 64 * 1024 };

struct process {
    pid_t id;
    /* Each is -1 once it is closed. */
    int sources[SOURCE_COUNT];
    int waker;
    struct buffer input;
    size_t fed;
    bool input_stays_open;
    bool reaped;
    int exit_code;
};

static void never_block(int fd) {
    fcntl(fd, F_SETFL, O_NONBLOCK);
}

bool process_new(struct process **out, struct error *err) {
    int wake[2];
    if (!os_pipe(wake))
        return error_system(err, "cannot make a pipe");
    never_block(wake[0]);
    never_block(wake[1]);
    *out = memory_alloc(sizeof **out);
    **out = (struct process){.sources = {-1, -1, -1, wake[0], -1}, .waker = wake[1]};
    return true;
}

/* Makes the pipe for one standard stream, and returns the child's end or -1. */
static int open_stream(struct process *process, int stream) {
    int ends[2];
    if (!os_pipe(ends))
        return -1;
    process->sources[stream] = ends[stream == INPUT];
    never_block(process->sources[stream]);
    return ends[stream != INPUT];
}

bool process_start(struct process *process, const struct process_spec *spec, struct error *err) {
    AUTO_CLOSE int input = open_stream(process, INPUT);
    AUTO_CLOSE int output = open_stream(process, OUTPUT);
    AUTO_CLOSE int errors = open_stream(process, ERRORS);
    if (input < 0 || output < 0 || errors < 0)
        return error_system(err, "cannot make a pipe");

    size_t count = 3 + spec->descriptor_count;
    AUTO_FREE int *descriptors = memory_resize(NULL, count, sizeof *descriptors);
    memcpy(descriptors, (int[]){input, output, errors}, 3 * sizeof *descriptors);
    for (size_t i = 3; i < count; i++)
        descriptors[i] = spec->descriptors[i - 3];

    char *const nothing[] = {NULL};
    char *const *environment = spec->environment->count ? spec->environment->items : nothing;
    pid_t id;
    if (!os_spawn(spec->arguments->items[0], spec->arguments->items, environment, descriptors,
                  count, &id))
        return error_system(err, "cannot start %s", spec->arguments->items[0]);
    process->id = id;
    process->sources[EXIT] = os_watch_child(id);
    if (spec->input)
        process_send(process, spec->input);
    process->input_stays_open = true;
    if (!spec->input_stays_open)
        process_end_input(process);
    return true;
}

void process_send(struct process *process, const struct buffer *bytes) {
    if (process->sources[INPUT] >= 0 && bytes->size > 0)
        buffer_add(&process->input, bytes->data, bytes->size);
}

void process_end_input(struct process *process) {
    process->input_stays_open = false;
    if (process->input.size == 0)
        os_close(&process->sources[INPUT]);
}

int64_t process_id(const struct process *process) {
    return process->id;
}

static bool may_retry(void) {
    return errno == EAGAIN || errno == EINTR;
}

static void feed(struct process *process) {
    struct buffer *input = &process->input;
    ssize_t put = write(process->sources[INPUT], input->data + process->fed,
                        SMALLER(input->size - process->fed, BLOCK));
    if (put > 0)
        process->fed += (size_t)put;
    bool is_broken = put < 0 && !may_retry();
    if (process->fed < input->size && !is_broken)
        return;
    buffer_free(input);
    process->fed = 0;
    if (is_broken || !process->input_stays_open)
        os_close(&process->sources[INPUT]);
}

/* Returns whether there was output. */
static bool pass_on(struct process *process, int source, process_listener *listen, void *context) {
    if (process->sources[source] < 0)
        return false;
    char bytes[BLOCK];
    ssize_t got = read(process->sources[source], bytes, sizeof bytes);
    if (got > 0 && listen)
        listen(context, source == OUTPUT ? PROCESS_STDOUT : PROCESS_STDERR, bytes, (size_t)got);
    /* Once the program has ended, a stray process that holds the pipe is not waited for. */
    if (got == 0 || (got < 0 && (process->reaped || !may_retry())))
        os_close(&process->sources[source]);
    return got > 0;
}

static bool has_ended(const struct process *process) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)process->id, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

static bool is_silent(const struct process *process) {
    return process->sources[OUTPUT] < 0 && process->sources[ERRORS] < 0;
}

/* Sleeps until something can be done. Returns whether process_wake was called. */
static bool await_activity(struct process *process, int64_t most_ms) {
    /* Where an exit can't be polled for, closed pipes say that it is about to come. */
    if (process->sources[EXIT] < 0)
        most_ms = SMALLER(most_ms, is_silent(process) ? 1 : 100);

    struct pollfd polled[SOURCE_COUNT];
    for (int i = 0; i < SOURCE_COUNT; i++)
        polled[i] = (struct pollfd){process->sources[i], i == INPUT ? POLLOUT : POLLIN, 0};
    if (process->input.size == 0)
        polled[INPUT].fd = -1;
    poll(polled, SOURCE_COUNT, (int)SMALLER(most_ms, INT32_MAX));

    if (polled[INPUT].revents)
        feed(process);
    char wakes[256];
    return polled[WAKE].revents && read(process->sources[WAKE], wakes, sizeof wakes) > 0;
}

bool process_wait(struct process *process, int64_t most_ms, process_listener *listen, void *context,
                  int *exit_code) {
    int64_t start = os_steady_ms();
    for (int64_t left = LARGER(most_ms, 0);;) {
        bool woken = !process->reaped && await_activity(process, left);
        if (!process->reaped && has_ended(process))
            process_kill(process);
        bool output = pass_on(process, OUTPUT, listen, context);
        bool errors = pass_on(process, ERRORS, listen, context);
        if (process->reaped && is_silent(process)) {
            *exit_code = process->exit_code;
            return true;
        }
        left = most_ms - (os_steady_ms() - start);
        if (woken || output || errors || left <= 0)
            return false;
    }
}

void process_wake(struct process *process) {
    /* If the pipe is full, a wake is waiting anyway. */
    ssize_t put = write(process->waker, "", 1);
    (void)put;
}

void process_await_exit(struct process *process, int64_t most_ms) {
    struct pollfd exit = {process->sources[EXIT], POLLIN, 0};
    for (int64_t start = os_steady_ms(); !process->reaped && !has_ended(process);) {
        if (os_steady_ms() - start >= most_ms)
            return;
        poll(&exit, 1, exit.fd < 0 ? 1 : 100);
    }
}

void process_kill(struct process *process) {
    if (process->id == 0 || process->reaped)
        return;
    /* Before the reaping, while no other process can have this id. */
    kill(-process->id, SIGKILL);
    process->exit_code = os_reap(process->id);
    process->reaped = true;
}

void process_free(struct process *process) {
    if (!process)
        return;
    process_kill(process);
    for (int i = 0; i < SOURCE_COUNT; i++)
        os_close(&process->sources[i]);
    close(process->waker);
    buffer_free(&process->input);
    free(process);
}
