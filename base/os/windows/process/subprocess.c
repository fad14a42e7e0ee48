#include "base/os/subprocess.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/os/windows/process/job.h"
#include "base/os/windows/process/spawn.h"

#include <fcntl.h>
#include <io.h>

enum { PIPE_BYTES = 512 * 1024 };

void subprocess_prepare(void) {
}

/* Returns the subprocess' end, which it can inherit, or NULL. */
static HANDLE open_pipe(bool is_input, int *ours) {
    HANDLE ends[2];
    if (!succeeded(CreatePipe(&ends[0], &ends[1], NULL, PIPE_BYTES)))
        return NULL;
    *ours = handle_to_fd(ends[is_input], is_input ? O_WRONLY : O_RDONLY);
    SetHandleInformation(ends[!is_input], HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return ends[!is_input];
}

static bool spawn_self(HANDLE *streams, PROCESS_INFORMATION *out, struct error *err) {
    static const char *const passed[] = {"SystemRoot", "PATH"};
    AUTO_STRINGS struct string_list environment = {0};
    for (size_t i = 0; i < COUNT_OF(passed); i++)
        if (os_env(passed[i]))
            string_list_format(&environment, "%s=%s", passed[i], os_env(passed[i]));
    AUTO_STRINGS struct string_list arguments = {0};
    string_list_adopt(&arguments, os_own_program());
    string_list_add(&arguments, SUBPROCESS_ARGUMENT);
    struct spawn spawn = {&arguments, &environment, NULL, streams, DETACHED_PROCESS};
    return spawn_start(&spawn, out, err);
}

bool subprocess_start(struct subprocess *out, struct error *err) {
    AUTO_CLOSE int to = -1;
    AUTO_CLOSE int from = -1;
    AUTO_CLOSE int unread = -1;
    AUTO_HANDLE HANDLE input = open_pipe(true, &to);
    AUTO_HANDLE HANDLE output = open_pipe(false, &from);
    AUTO_HANDLE HANDLE errors = open_pipe(false, &unread);
    AUTO(job_free) struct job job = {0};
    if (to < 0 || from < 0 || unread < 0 || !job_create(&job, 0, 0))
        return error_system(err, "cannot start a process");
    PROCESS_INFORMATION started;
    if (!spawn_self((HANDLE[]){input, output, errors}, &started, err))
        return false;
    AUTO_HANDLE HANDLE thread = started.hThread;
    AUTO_HANDLE HANDLE process = started.hProcess;
    /* The job ends it if we die. Until it is in, it only waits for its input. */
    if (!succeeded(AssignProcessToJobObject(job.handle, process)))
        return error_system(err, "cannot put a process in a Job Object");
    *out = (struct subprocess){steal_fd(&from), steal_fd(&to), (intptr_t)STEAL(job.handle)};
    return true;
}

/* Not os_read, which would hold a lock while it waits. */
size_t subprocess_read(const struct subprocess *subprocess, void *bytes, size_t capacity) {
    DWORD got = 0;
    return ReadFile(handle_of(subprocess->from), bytes, (DWORD)SMALLER(capacity, PIPE_BYTES), &got,
                    NULL)
               ? got
               : 0;
}

bool subprocess_write(const struct subprocess *subprocess, const void *bytes, size_t size) {
    DWORD put = 0;
    return size == 0 || WriteFile(handle_of(subprocess->to), bytes, (DWORD)size, &put, NULL);
}

void subprocess_end_input(struct subprocess *subprocess) {
    AUTO_CLOSE int to = steal_fd(&subprocess->to);
}

void subprocess_end(struct subprocess *subprocess, bool is_done) {
    /* Even then it is waited for, since it holds its files until it is gone. */
    (void)is_done;
    AUTO(job_free) struct job job = {.handle = (HANDLE)subprocess->id};
    job_end(&job);
    subprocess_end_input(subprocess);
    close(subprocess->from);
}

struct subprocess subprocess_accept(void) {
    return (struct subprocess){STDIN_FILENO, STDOUT_FILENO, 0};
}
