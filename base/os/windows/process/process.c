#include "base/os/process.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/os/windows/process/job.h"
#include "base/os/windows/process/spawn.h"
#include "base/random.h"
#include "base/text.h"

enum { BLOCK = 64 * 1024, OUTPUT_COUNT = 2, DRAIN_MS = 1000 };

/* Our end of a pipe. While it is open, one read, or at most one write, is under way on it. */
struct pipe {
    HANDLE handle;
    OVERLAPPED transfer;
};

struct process {
    HANDLE woken;
    struct job job;
    HANDLE handle;
    DWORD id;
    /* Set once it and its job have ended: how long their output may take to arrive. */
    int64_t drain_deadline;

    struct pipe input;
    /* What is being written must not move, so what is added meanwhile waits apart. */
    struct buffer writing;
    size_t sent;
    struct buffer unsent;
    bool input_stays_open;

    struct pipe outputs[OUTPUT_COUNT];
    char blocks[OUTPUT_COUNT][BLOCK];
};

/* A named pipe, since the anonymous kind cannot be waited for. Returns the program's end. */
static HANDLE pipe_open(struct pipe *pipe, bool we_write) {
    AUTO_FREE char *unique = random_hex(16);
    AUTO_FREE char *name = text_format("\\\\.\\pipe\\guestroom-%s", unique);
    DWORD mode = we_write ? PIPE_ACCESS_OUTBOUND : PIPE_ACCESS_INBOUND;
    HANDLE ours =
        CreateNamedPipeA(name, mode | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                         PIPE_REJECT_REMOTE_CLIENTS, 1, BLOCK, BLOCK, 0, NULL);
    if (!succeeded(ours != INVALID_HANDLE_VALUE))
        return NULL;
    *pipe = (struct pipe){ours, {.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL)}};

    SECURITY_ATTRIBUTES inherited = {.nLength = sizeof inherited, .bInheritHandle = TRUE};
    DWORD access =
        we_write ? GENERIC_READ | FILE_WRITE_ATTRIBUTES : GENERIC_WRITE | FILE_READ_ATTRIBUTES;
    HANDLE theirs = pipe->transfer.hEvent
                        ? CreateFileA(name, access, 0, &inherited, OPEN_EXISTING, 0, NULL)
                        : INVALID_HANDLE_VALUE;
    return succeeded(theirs != INVALID_HANDLE_VALUE) ? theirs : NULL;
}

static void pipe_close(struct pipe *pipe) {
    DWORD ignored = 0;
    /* Until a cancelled transfer has ended, the kernel may still use its memory. */
    if (pipe->handle && CancelIoEx(pipe->handle, &pipe->transfer))
        GetOverlappedResult(pipe->handle, &pipe->transfer, &ignored, TRUE);
    handle_release(&pipe->handle);
    handle_release(&pipe->transfer.hEvent);
}

static void close_unless_begun(struct pipe *pipe, BOOL done) {
    if (!done && GetLastError() != ERROR_IO_PENDING)
        pipe_close(pipe);
}

/* Whether the transfer under way has succeeded. Closes the pipe at its end. */
static bool pipe_finish(struct pipe *pipe, DWORD *size) {
    if (!pipe->handle)
        return false;
    if (GetOverlappedResult(pipe->handle, &pipe->transfer, size, FALSE))
        return true;
    if (GetLastError() != ERROR_IO_INCOMPLETE)
        pipe_close(pipe);
    return false;
}

static void begin_writing(struct process *process) {
    struct pipe *pipe = &process->input;
    if (process->sent == process->writing.size) {
        buffer_free(&process->writing);
        process->writing = process->unsent;
        process->unsent = (struct buffer){0};
        process->sent = 0;
    }
    size_t left = process->writing.size - process->sent;
    if (left > 0)
        close_unless_begun(pipe, WriteFile(pipe->handle, process->writing.data + process->sent,
                                           (DWORD)SMALLER(left, BLOCK), NULL, &pipe->transfer));
    else if (!process->input_stays_open)
        pipe_close(pipe);
}

static bool is_writing(const struct process *process) {
    return process->writing.size > 0;
}

void process_send(struct process *process, const struct buffer *bytes) {
    if (!process->input.handle || bytes->size == 0)
        return;
    buffer_add(&process->unsent, bytes->data, bytes->size);
    if (!is_writing(process))
        begin_writing(process);
}

void process_end_input(struct process *process) {
    process->input_stays_open = false;
    if (!is_writing(process))
        pipe_close(&process->input);
}

static void begin_reading(struct process *process, enum process_stream stream) {
    struct pipe *pipe = &process->outputs[stream];
    close_unless_begun(
        pipe, ReadFile(pipe->handle, process->blocks[stream], BLOCK, NULL, &pipe->transfer));
}

bool process_new(struct process **out, struct error *err) {
    HANDLE woken = CreateEventW(NULL, FALSE, FALSE, NULL);
    if (!succeeded(woken != NULL))
        return error_system(err, "cannot prepare a process");
    *out = memory_alloc(sizeof **out);
    (*out)->woken = woken;
    return true;
}

/* It was made suspended, so that it starts nothing before it is in the job. */
static bool enter_job(struct process *process, const PROCESS_INFORMATION *started) {
    AUTO_HANDLE HANDLE thread = started->hThread;
    process->handle = started->hProcess;
    process->id = started->dwProcessId;
    if (succeeded(AssignProcessToJobObject(process->job.handle, process->handle) &&
                  ResumeThread(thread) != (DWORD)-1))
        return true;
    TerminateProcess(process->handle, 1);
    return false;
}

bool process_start(struct process *process, const struct process_spec *spec, struct error *err) {
    const char *program = spec->arguments->items[0];
    AUTO_HANDLE HANDLE input = pipe_open(&process->input, true);
    AUTO_HANDLE HANDLE output = pipe_open(&process->outputs[PROCESS_STDOUT], false);
    AUTO_HANDLE HANDLE errors = pipe_open(&process->outputs[PROCESS_STDERR], false);
    if (!input || !output || !errors ||
        !job_create(&process->job, spec->memory_bytes, spec->processes))
        return error_system(err, "cannot prepare to start %s", program);

    HANDLE streams[STREAM_COUNT] = {input, output, errors};
    struct spawn spawn = {spec->arguments, spec->environment, spec->folder, streams,
                          CREATE_SUSPENDED | CREATE_NO_WINDOW};
    PROCESS_INFORMATION started;
    if (!spawn_start(&spawn, &started, err))
        return false;
    if (!enter_job(process, &started))
        return error_system(err, "cannot put %s in a Job Object", program);

    process->input_stays_open = true;
    if (spec->input)
        process_send(process, spec->input);
    if (!spec->input_stays_open)
        process_end_input(process);
    begin_reading(process, PROCESS_STDOUT);
    begin_reading(process, PROCESS_STDERR);
    return true;
}

int64_t process_id(const struct process *process) {
    return process->id;
}

const struct job *process_job(const struct process *process) {
    return &process->job;
}

/* Returns whether there was output. */
static bool exchange(struct process *process, process_listener *listen, void *context) {
    DWORD size = 0;
    if (is_writing(process) && pipe_finish(&process->input, &size)) {
        process->sent += size;
        begin_writing(process);
    }
    bool heard = false;
    for (enum process_stream stream = PROCESS_STDOUT; stream <= PROCESS_STDERR; stream++) {
        if (!pipe_finish(&process->outputs[stream], &size))
            continue;
        if (listen && size > 0)
            listen(context, stream, process->blocks[stream], size);
        begin_reading(process, stream);
        heard = true;
    }
    return heard;
}

/* False after a wake, or at the deadline. */
static bool await_news(const struct process *process, int64_t deadline) {
    const struct pipe *pipes[] = {&process->input, &process->outputs[0], &process->outputs[1]};
    HANDLE awaited[2 + COUNT_OF(pipes)] = {process->woken, process->handle};
    DWORD count = process->drain_deadline ? 1 : 2;
    for (size_t i = is_writing(process) ? 0 : 1; i < COUNT_OF(pipes); i++)
        if (pipes[i]->handle)
            awaited[count++] = pipes[i]->transfer.hEvent;
    if (process->drain_deadline)
        deadline = SMALLER(deadline, process->drain_deadline);
    int64_t left = deadline - os_steady_ms();
    DWORD which = WaitForMultipleObjects(count, awaited, FALSE, (DWORD)LARGER(left, 0));
    return which > WAIT_OBJECT_0 && which < WAIT_OBJECT_0 + count;
}

/* A program that left the job, through WMI for one, could hold a pipe open for ever. */
static bool is_drained(const struct process *process) {
    bool open = process->outputs[PROCESS_STDOUT].handle || process->outputs[PROCESS_STDERR].handle;
    return process->drain_deadline && (!open || os_steady_ms() >= process->drain_deadline);
}

bool process_wait(struct process *process, int64_t most_ms, process_listener *listen, void *context,
                  int *exit_code) {
    int64_t deadline = os_steady_ms() + SMALLER(most_ms, INT32_MAX);
    do {
        if (WaitForSingleObject(process->handle, 0) == WAIT_OBJECT_0)
            process_kill(process);
        if (exchange(process, listen, context))
            return false;
    } while (!is_drained(process) && await_news(process, deadline));
    if (!is_drained(process))
        return false;

    DWORD code = 1;
    GetExitCodeProcess(process->handle, &code);
    *exit_code = (int)code;
    return true;
}

void process_wake(struct process *process) {
    SetEvent(process->woken);
}

void process_kill(struct process *process) {
    if (!process->handle || process->drain_deadline)
        return;
    job_end(&process->job);
    process->drain_deadline = os_steady_ms() + DRAIN_MS;
}

void process_free(struct process *process) {
    if (!process)
        return;
    process_kill(process);
    pipe_close(&process->input);
    pipe_close(&process->outputs[PROCESS_STDOUT]);
    pipe_close(&process->outputs[PROCESS_STDERR]);
    buffer_free(&process->writing);
    buffer_free(&process->unsent);
    job_free(&process->job);
    handle_release(&process->handle);
    handle_release(&process->woken);
    free(process);
}
