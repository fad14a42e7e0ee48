#include "base/os/windows/process/job.h"

#include "base/os/system.h"

bool job_create(struct job *job, int64_t memory_bytes, int64_t processes) {
    *job = (struct job){
        .handle = CreateJobObjectW(NULL, NULL),
        .news = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, 1),
        .most_processes = processes,
    };
    /* One process more than the limit may start, so that the excess can be seen and reported. */
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                                            (memory_bytes ? JOB_OBJECT_LIMIT_JOB_MEMORY : 0U) |
                                            (processes ? JOB_OBJECT_LIMIT_ACTIVE_PROCESS : 0U),
        .BasicLimitInformation.ActiveProcessLimit = (DWORD)processes + 1,
        .JobMemoryLimit = (SIZE_T)memory_bytes,
    };
    JOBOBJECT_ASSOCIATE_COMPLETION_PORT port = {.CompletionPort = job->news};
    return succeeded(job->handle && job->news &&
                     SetInformationJobObject(job->handle, JobObjectExtendedLimitInformation,
                                             &limits, sizeof limits) &&
                     SetInformationJobObject(job->handle,
                                             JobObjectAssociateCompletionPortInformation, &port,
                                             sizeof port));
}

bool job_ran_out_of_memory(const struct job *job) {
    DWORD message = 0;
    ULONG_PTR key = 0;
    OVERLAPPED *detail = NULL;
    while (GetQueuedCompletionStatus(job->news, &message, &key, &detail, 0))
        if (message == JOB_OBJECT_MSG_JOB_MEMORY_LIMIT)
            return true;
    return false;
}

static int64_t count_processes(const struct job *job) {
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION account = {0};
    QueryInformationJobObject(job->handle, JobObjectBasicAccountingInformation, &account,
                              sizeof account, NULL);
    return account.ActiveProcesses;
}

bool job_has_too_many_processes(const struct job *job) {
    return job->most_processes > 0 && count_processes(job) > job->most_processes;
}

/* Ending is not instant, and until it is done the processes hold their files. A driver can keep
 * one for ever, so the wait has an end. */
void job_end(const struct job *job) {
    enum { AS_IF_BY_SIGKILL = 128 + 9, PATIENCE_MS = 10000, PAUSE_MS = 2 };
    int64_t deadline = os_steady_ms() + PATIENCE_MS;
    while (TerminateJobObject(job->handle, AS_IF_BY_SIGKILL) && count_processes(job) > 0 &&
           os_steady_ms() < deadline)
        os_sleep_ms(PAUSE_MS);
}

void job_free(struct job *job) {
    handle_release(&job->handle);
    handle_release(&job->news);
}
