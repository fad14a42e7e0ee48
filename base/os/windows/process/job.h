/* base/os/windows/process/job.h: a Job Object, which holds a program and all that it starts. */
#pragma once

#include "base/os/windows/win32.h"

struct process;

/* A zeroed job does not exist yet. Its processes end with it, and so when we die. */
struct job {
    HANDLE handle;
    HANDLE news;
    int64_t most_processes;
};

/* 0 is no limit. */
MUST_CHECK bool job_create(struct job *job, int64_t memory_bytes, int64_t processes);
/* Whether one of its programs was refused memory since the last call. */
bool job_ran_out_of_memory(const struct job *job);
bool job_has_too_many_processes(const struct job *job);
/* Returns once its processes are gone. */
void job_end(const struct job *job);
void job_free(struct job *job);

/* The job of a started process. */
const struct job *process_job(const struct process *process);
