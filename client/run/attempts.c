#include "client/run/attempts.h"

#include "base/memory.h"
#include "base/thread.h"

#include <inttypes.h>

static bool check_host_takes(const struct attempt *attempts, size_t count, struct error *err) {
    const struct client_run *first = &attempts->client_run;
    const struct host_info *info = &first->host_info;
    const char *host = first->remote.host.name;
    for (size_t i = 1; i < count; i++) {
        const struct share_info *agent = NULL;
        if (!client_run_find_agent(first, attempts[i].agent, &agent, err))
            return false;
    }
    return info->runs_left == NO_QUOTA || info->runs_left >= (int64_t)count ||
           error_set(err, ERROR_QUOTA,
                     "that is %zu runs, and you have %" PRId64 " left today on %s; ask for fewer",
                     count, info->runs_left, host);
}

bool attempts_prepare(struct attempt *attempts, size_t count, const struct project *project,
                      const struct client_run_options *options, struct error *err) {
    for (size_t i = 0; i < count; i++)
        if (!project_open(project->state, PROJECT_HERE, project->notify, &attempts[i].project, err))
            return false;
    struct client_run_options own = *options;
    own.agent = attempts->agent;
    own.attempt = 1;
    if (!client_run_prepare(&attempts->client_run, attempts->project, &own, attempts->watcher, err))
        return false;
    own.host = attempts->client_run.remote.host.url;
    for (size_t i = 1; i < count; i++) {
        own.agent = attempts[i].agent;
        own.attempt = i + 1;
        attempts[i].client_run.options = own;
    }
    return check_host_takes(attempts, count, err);
}

static bool measure(struct attempt *attempt, struct error *err) {
    struct project *project = attempt->project;
    AUTO_EDITS struct edits *edits = NULL;
    bool opened = project_lock(project, err) &&
                  project_open_edits(project, attempt->client_run.run->edits, &edits, err);
    project_unlock(project);
    return opened && diffstat_total(edits, &attempt->size, err);
}

static void *take(void *context) {
    struct attempt *attempt = context;
    struct client_run *client_run = &attempt->client_run;
    const struct client_run_options options = client_run->options;
    struct error *err = &attempt->failure;
    attempt->is_taken = (client_run->run || client_run_prepare(client_run, attempt->project,
                                                               &options, attempt->watcher, err)) &&
                        client_run_execute(client_run, err) && measure(attempt, err);
    /* The others may be waiting for its slot to be filled. */
    slot_free(&client_run->slot);
    return NULL;
}

void attempts_execute(struct attempt *attempts, size_t count) {
    AUTO_FREE pthread_t *threads = memory_resize(NULL, count, sizeof *threads);
    size_t started = 0;
    for (size_t i = 1; i < count; i++)
        started += thread_start(take, &attempts[i], &threads[started], &attempts[i].failure);
    take(attempts);
    while (started > 0)
        pthread_join(threads[--started], NULL);
}

/* A binary file has no lines to count, and nobody can read it, so it weighs most. */
static bool is_smaller(const struct diffstat *a, const struct diffstat *b) {
    if ((a->files == 0) != (b->files == 0))
        return b->files == 0;
    if (a->binary != b->binary)
        return a->binary < b->binary;
    if (a->added + a->removed != b->added + b->removed)
        return a->added + a->removed < b->added + b->removed;
    return a->files < b->files;
}

struct attempt *attempts_best(struct attempt *attempts, size_t count) {
    struct attempt *best = NULL;
    for (struct attempt *each = attempts; each < attempts + count; each++)
        if (each->is_taken && result_info_passed(&each->client_run.result) &&
            (!best || is_smaller(&each->size, &best->size)))
            best = each;
    return best;
}

void attempt_free(struct attempt *attempt) {
    client_run_free(&attempt->client_run);
    project_release(&attempt->project);
}
