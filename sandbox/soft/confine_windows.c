#include "sandbox/confine.h"

#include "base/os/windows/process/job.h"

struct confinement confine_describe(void) {
    return (struct confinement){.memory = "a Job Object"};
}

void confine_prepare(void) {
}

bool confine_self(const struct grant *grants, size_t count, int64_t memory_bytes,
                  struct error *err) {
    (void)grants, (void)count;
    /* It lasts as long as the process. */
    static struct job job;
    return (job_create(&job, memory_bytes, 0) &&
            succeeded(AssignProcessToJobObject(job.handle, GetCurrentProcess()))) ||
           error_system(err, "cannot limit memory");
}

bool confine_hide_memory(void) {
    return false;
}
