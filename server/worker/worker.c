#include "server/worker/worker.h"

#include "base/memory.h"
#include "base/os/file.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/worker/protocol_internal.h"
#include "server/worker/watching_internal.h"
#include "transfer/edits/secret_search.h"
#include "transfer/workspace/workspace.h"

struct worker {
    struct subprocess process;
    int64_t memory_bytes;
    /* What is left of the output's present frame. */
    uint32_t unread;
    bool has_result;
    struct job_result result;
};

static uint64_t server_id;

static void choose_server_id(void) {
    os_random(&server_id, sizeof server_id);
}

static bool crashed(const struct worker *worker, struct error *err) {
    error_format(err, ERROR_SYSTEM,
                 "the host's tree worker crashed, or needed more than %s of memory; try again, or "
                 "with fewer files",
                 amount_show(worker->memory_bytes, UNIT_BYTES).text);
    fprintf(stderr, "guestroom: %s\n", err->message);
    return false;
}

static bool judge_result(struct worker *worker, struct error *err) {
    struct error *failure = &worker->result.failure;
    if (failure->code == ERROR_NONE)
        return true;
    failure->message[sizeof failure->message - 1] = '\0';
    bool known = (unsigned)failure->code < ERROR_CODE_COUNT;
    return error_set(err, known ? failure->code : ERROR_SYSTEM, "%s", failure->message);
}

static bool read_output(void *context, void *bytes, size_t capacity, size_t *got,
                        struct error *err) {
    struct worker *worker = context;
    const struct subprocess *process = &worker->process;
    if (!worker->has_result && worker->unread == 0) {
        if (!protocol_receive(process, &worker->unread, sizeof worker->unread) ||
            (worker->unread == 0 &&
             !protocol_receive(process, &worker->result, sizeof worker->result)))
            return crashed(worker, err);
        worker->has_result = worker->unread == 0;
    }
    *got = 0;
    if (worker->has_result)
        return judge_result(worker, err);
    *got = subprocess_read(process, bytes, SMALLER(capacity, worker->unread));
    worker->unread -= (uint32_t)*got;
    return *got > 0 || crashed(worker, err);
}

/* For a job that has no output. */
static bool await_result(struct worker *worker, struct error *err) {
    size_t got = 0;
    return read_output(worker, &(char){0}, 1, &got, err) && (got == 0 || crashed(worker, err));
}

/* Always false: a worker that stopped listening may have said why. */
static bool explain_silence(struct worker *worker, struct error *err) {
    return await_result(worker, err) && crashed(worker, err);
}

static bool write_input(void *context, const void *bytes, size_t size, struct error *err) {
    struct worker *worker = context;
    return subprocess_write(&worker->process, bytes, size) || explain_silence(worker, err);
}

bool worker_start(const struct tree_job *job, struct worker **out, struct error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_server_id);
    struct subprocess process;
    if (job->workspace && !workspace_prepare(job->workspace, err))
        return false;
    if (!subprocess_start(&process, err))
        return error_prefix(err, "the host has no tree worker");
    AUTO_WORKER struct worker *worker = memory_alloc(sizeof *worker);
    *worker = (struct worker){process, .memory_bytes = job_memory_bytes(&job->limits)};

    /* Zeroed first, so that its padding holds nothing of ours. */
    AUTO_FREE struct job_head *head = memory_alloc(sizeof *head);
    text_store(head->version, sizeof head->version, PROTOCOL_VERSION);
    head->kind = job->kind;
    head->limits = job->limits;
    head->keep = job->keep;
    head->source_is_idle = job->source_is_idle;
    head->reflinks = job->reflinks;
    head->server_id = server_id;
    AUTO_STRINGS struct string_list quiet = {0};
    head->is_watched = job->watch && watching_list_quiet(job->watch, job->workspace, &quiet);
    AUTO_STRINGS struct string_list paths = {0};
    string_list_add(&paths, job->workspace ? job->workspace : "");
    string_list_add(&paths, job->edits ? job->edits : "");
    string_list_add(&paths, job->ignore_rules ? job->ignore_rules : "");
    string_list_add(&paths, job->paths ? job->paths : "");
    string_list_add(&paths, job->source ? job->source : "");
    string_list_add(&paths, job->donor ? job->donor : "");
    if (!subprocess_write(&process, head, sizeof *head) || !protocol_send_list(&process, &paths) ||
        (head->is_watched && !protocol_send_list(&process, &quiet)))
        return explain_silence(worker, err);
    *out = STEAL(worker);
    return true;
}

void worker_release(struct worker **owner) {
    AUTO_FREE struct worker *worker = STEAL(*owner);
    if (worker)
        subprocess_end(&worker->process, worker->has_result);
}

struct writer worker_input(struct worker *worker) {
    return (struct writer){write_input, worker};
}

struct reader worker_output(struct worker *worker) {
    return (struct reader){read_output, worker};
}

bool worker_finish(struct worker *worker, uint64_t *disk_bytes, struct error *err) {
    subprocess_end_input(&worker->process);
    if (!await_result(worker, err))
        return false;
    if (disk_bytes)
        *disk_bytes = worker->result.disk_bytes;
    return true;
}

bool worker_run(const struct tree_job *job, struct error *err) {
    AUTO_WORKER struct worker *worker = NULL;
    return worker_start(job, &worker, err) && worker_finish(worker, NULL, err);
}

bool worker_copy(const struct tree_job *job, uint64_t *disk_bytes, struct copy_result *out,
                 struct error *err) {
    AUTO_WORKER struct worker *worker = NULL;
    if (!worker_start(job, &worker, err) || !worker_finish(worker, disk_bytes, err))
        return false;
    *out = worker->result.copy;
    return true;
}

static bool collect_without_secrets(const struct tree_job *job, const struct string_list *secrets,
                                    uint64_t *disk_bytes, struct error *err) {
    /* A second pass finds more only if the disk's free space has changed meanwhile. */
    enum { MOST_PASSES = 4 };
    AUTO_WORKER struct worker *worker = NULL;
    if (!worker_start(job, &worker, err))
        return false;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        AUTO_STRINGS struct string_list found = {0};
        if (!await_result(worker, err) || !secret_search(secrets, job->edits, &found, err))
            return false;
        worker->has_result = false;
        if (!protocol_send_list(&worker->process, &found))
            return explain_silence(worker, err);
        struct reader report = worker_output(worker);
        if (found.count == 0)
            return (!job->watch ||
                    watching_take_report(job->watch, job->workspace, &report, err)) &&
                   worker_finish(worker, disk_bytes, err);
    }
    return error_set(err, ERROR_SYSTEM, "they still hold a secret of the host");
}

bool worker_collect(const struct tree_job *job, const struct string_list *secrets,
                    uint64_t *disk_bytes, struct error *err) {
    AUTO_FREE char *draft = text_format("%s.draft", job->edits);
    struct tree_job drafting = *job;
    drafting.edits = draft;
    bool collected = collect_without_secrets(&drafting, secrets, disk_bytes, err) &&
                     secret_mask_names(secrets, draft, err) &&
                     (os_rename(draft, job->edits) || error_system(err, "cannot store the edits"));
    if (!collected)
        os_remove_file(draft);
    return collected;
}
