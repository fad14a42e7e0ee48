/* Windows' only back end. Its Job Object bounds a run's life, memory and processes, but not what
 * it can read, write or reach. */
#include "sandbox/backend_internal.h"

#include "base/os/system.h"
#include "base/os/windows/process/job.h"
#include "base/os/windows/process/spawn.h"
#include "base/text.h"

/* Git for Windows puts only its cmd folder on PATH; sh.exe is in the bin folder beside it. */
static char *find_beside_git(const char *name) {
    AUTO_FREE char *git = spawn_find("git", os_env("PATH"));
    AUTO_FREE char *path = git ? text_format("%s/../../bin/%s", git, name) : NULL;
    return path ? spawn_find(path, NULL) : NULL;
}

static char *find_program(const char *name) {
    char *found = spawn_find(name, os_env("PATH"));
    return found ? found : find_beside_git(name);
}

static bool start(struct jail *jail, const struct launch *launch, struct error *err) {
    const char *name = launch->arguments.items[0];
    AUTO_FREE char *program = find_program(name);
    if (!program)
        return error_set(err, ERROR_AGENT_UNAVAILABLE,
                         "this Windows host has no program \"%s\"; %s", name,
                         text_equal(name, "sh") ? "its operator can install Git for Windows"
                                                : "its operator should share the agent again");
    AUTO_STRINGS struct string_list arguments = {0};
    string_list_add_all(&arguments, &launch->arguments);
    text_replace(&arguments.items[0], program);

    struct process_spec spec = {
        .arguments = &arguments,
        .environment = &jail->environment,
        .input = &launch->input,
        .input_stays_open = launch->input_stays_open,
        .folder = jail->view.project,
        .memory_bytes = jail->spec.limits->memory_bytes,
        .processes = jail->spec.limits->processes,
    };
    return process_start(jail->process, &spec, err);
}

static bool check(struct jail *jail, struct error *err) {
    const struct job *job = process_job(jail->process);
    if (job_ran_out_of_memory(job))
        return watchdog_memory_error(jail->spec.limits, err);
    if (job_has_too_many_processes(job))
        return watchdog_processes_error(jail->spec.limits, err);
    return true;
}

static bool stop(struct jail *jail, struct error *err) {
    (void)err;
    process_kill(jail->process);
    return true;
}

const struct jail_backend jail_soft = {
    .mechanism = "none",
    .start = start,
    .check = check,
    .stop = stop,
};
const struct jail_backend *const jail_kernel = NULL;

const char *backend_resource_control(const char *state) {
    (void)state;
    return "Job Object";
}
