#include "server/run/kept_edits.h"

#include "base/file.h"
#include "base/os/system.h"
#include "server/run/folders.h"
#include "server/worker/worker.h"
#include "transfer/edits/edits_json.h"

enum {
    /* Less travels in a packet or two as it is. */
    SMALLEST_COMPACTED = 2 * KB,
    LARGEST_KEPT_PLAIN = 64 * KB,
};

static char *read_patch(const struct tree_job *job) {
    AUTO_WORKER struct worker *worker = NULL;
    struct error unheard;
    if (!worker_start(job, &worker, &unheard))
        return NULL;
    struct reader output = worker_output(worker);
    AUTO_BUFFER struct buffer patch = {0};
    struct reader start = reader_from_bounded(&(struct bounded){&output, RESULT_PATCH_MOST + 1});
    struct writer keep = writer_to_buffer(&patch);
    bool fits = stream_copy(&start, &keep, &unheard) && edits_json_takes_patch(&patch);
    return fits ? buffer_take(&patch) : NULL;
}

/* To give the plain edits again takes room, which a disk that is filling up may soon lack. */
static bool is_worth_compacting(const char *state, uint64_t size) {
    uint64_t free_bytes = 0;
    return size >= SMALLEST_COMPACTED &&
           (size <= LARGEST_KEPT_PLAIN ||
            (os_free_disk_bytes(state, &free_bytes) && free_bytes > GB + 4 * size));
}

char *kept_edits_store(const char *state, const char *run_id, const struct limits *limits) {
    AUTO_FREE char *plain = folder_result_file(state, run_id, EDITS_FILE);
    AUTO_FREE char *compact = folder_result_file(state, run_id, COMPACT_FILE);
    struct file_stamp stamp;
    if (!os_stat(plain, &stamp))
        return NULL;
    char *patch = read_patch(
        &(struct tree_job){is_worth_compacting(state, stamp.size) ? JOB_COMPACT : JOB_PATCH,
                           .edits = plain, .limits = *limits});
    if (stamp.size > LARGEST_KEPT_PLAIN && file_exists(compact))
        os_remove_file(plain);
    return patch;
}

bool kept_edits_find_plain(const char *state, const char *run_id, const struct limits *limits,
                           struct plain_edits *out, struct error *err) {
    AUTO_FREE char *results = folder_path(state, RESULTS, run_id);
    AUTO_FREE char *plain = path_join(results, EDITS_FILE);
    AUTO_FREE char *compact = path_join(results, COMPACT_FILE);
    if (file_exists(plain))
        out->path = STEAL(plain);
    if (out->path || !file_exists(compact))
        return true;
    AUTO_FREE char *id = folder_new_id();
    out->room = folder_path(state, ROOMS, id);
    out->path = path_join(out->room, EDITS_FILE);
    const struct tree_job job = {JOB_EXPAND, .edits = out->path, .limits = *limits,
                                 .source = results};
    return folder_make(out->room, err) && worker_run(&job, err);
}

void plain_edits_free(struct plain_edits *edits) {
    if (edits->room)
        folder_discard(edits->room);
    free(edits->room);
    free(edits->path);
}
