/* server/worker/worker.h: has a tree worker do a job, so that the process which holds the keys
 * parses no archive, delta, tree or diff.
 *
 * A worker is a process for one job. It holds no secret, sees only the files that the job names,
 * has no network and has bounded memory (sandbox/confine.h). Nothing that it says is trusted, and
 * if it crashes, only its job fails. One thread uses it. */
#pragma once

#include "base/stream.h"
#include "server/worker/job.h"
#include "transfer/workspace/copy/copy.h"

struct worker;

#define AUTO_WORKER AUTO(worker_release)

MUST_CHECK bool worker_start(const struct tree_job *job, struct worker **out, struct error *err);
/* Ends it, done or not: it touches no file afterwards. Accepts a pointer to NULL. */
void worker_release(struct worker **owner);

/* Each fails, with the cause, once the job has. The output ends only when the job is done. */
struct writer worker_input(struct worker *worker);
struct reader worker_output(struct worker *worker);
/* Ends the input and waits for the result. `disk_bytes`, the workspace's, may be NULL. */
MUST_CHECK bool worker_finish(struct worker *worker, uint64_t *disk_bytes, struct error *err);

/* A whole job that has no input or output. */
MUST_CHECK bool worker_run(const struct tree_job *job, struct error *err);
/* A whole JOB_COPY. */
MUST_CHECK bool worker_copy(const struct tree_job *job, uint64_t *disk_bytes,
                            struct copy_result *out, struct error *err);
/* A whole JOB_COLLECT or JOB_EXTRACT. The edits file appears only once none of `secrets` is in it.
 */
MUST_CHECK bool worker_collect(const struct tree_job *job, const struct string_list *secrets,
                               uint64_t *disk_bytes, struct error *err);
