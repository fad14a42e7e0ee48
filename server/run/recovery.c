#include "server/run/recovery.h"

#include "base/file.h"
#include "server/run/folders.h"
#include "server/run/lease.h"
#include "server/run/result.h"
#include "server/store/log.h"
#include "server/store/runs.h"
#include "server/store/workspaces.h"

static const struct error interrupted = {
    ERROR_INTERRUPTED, 0,
    "the run was interrupted: the host's server stopped before it ended; send it again"};

/* A result that was written whole stands, even if the store never heard of it. */
static bool mark_interrupted(struct store *store, struct run_summary *summary, struct error *err) {
    AUTO_FREE char *folder = folder_path(store_folder(store), RESULTS, summary->id);
    AUTO_FREE char *result_path = path_join(folder, RESULT_FILE);
    AUTO_BUFFER struct buffer text = {0};
    AUTO_JSON json_t *result = NULL;
    if (file_read(result_path, SIZE_MAX, &text, err) &&
        json_parse_object(text.data, text.size, RESULT_FILE, &result, err)) {
        AUTO_RUN_SUMMARY struct run_summary ended = run_summary_from_json(result);
        return runs_finish(store, &ended, text.size, err);
    }
    folder_keep_only(folder, EVENTS_FILE);
    run_summary_end(summary, &interrupted);
    log_add(store, "run", summary->peer,
            json_pack("{ss ss ss}", "run", summary->id, "status", "failed", "error_code",
                      "interrupted"),
            "%s interrupted, run %s", summary->agent, summary->id);
    return runs_finish(store, summary, text.size, err);
}

static bool mark_runs_interrupted(struct store *store, struct error *err) {
    AUTO_RUN_SUMMARIES struct run_summaries unfinished = {0};
    if (!runs_unfinished(store, &unfinished, err))
        return false;
    for (size_t i = 0; i < unfinished.count; i++)
        if (!mark_interrupted(store, &unfinished.items[i], err))
            return false;
    return true;
}

static bool remove_all_but(const char *state, const char *area, const struct string_list *known,
                           struct error *err) {
    AUTO_JSON json_t *wanted = json_object();
    for (size_t i = 0; i < known->count; i++)
        json_object_set_new(wanted, known->items[i], json_true());
    AUTO_FREE char *folder = path_join(state, area);
    AUTO_STRINGS struct string_list names = {0};
    if (!folder_list(folder, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(folder, names.items[i]);
        if (!json_object_get(wanted, names.items[i]))
            folder_discard(path);
    }
    return true;
}

static bool remove_leftovers(struct store *store, struct error *err) {
    const char *state = store_folder(store);
    AUTO_STRINGS struct string_list runs = {0};
    AUTO_STRINGS struct string_list workspaces = {0};
    return remove_all_but(state, ROOMS, &(struct string_list){0}, err) &&
           runs_ids(store, &runs, err) && remove_all_but(state, RESULTS, &runs, err) &&
           workspaces_remove_unborn(store, err) &&
           workspaces_idle(store, INT64_MAX, &workspaces, err) &&
           remove_all_but(state, WORKSPACES, &workspaces, err);
}

static bool discard_half_changed_trees(struct store *store, struct error *err) {
    AUTO_STRINGS struct string_list ids = {0};
    AUTO_STRINGS struct string_list all = {0};
    if (!workspaces_half_changed(store, &ids, err) || !workspaces_idle(store, INT64_MAX, &all, err))
        return false;
    for (size_t i = 0; i < all.count; i++)
        lease_roll_back(store, all.items[i]);
    for (size_t i = 0; i < ids.count; i++)
        lease_discard_tree(store, ids.items[i]);
    return true;
}

bool recovery_run(struct store *store, struct error *err) {
    store_make_room(store);
    return remove_leftovers(store, err) && discard_half_changed_trees(store, err) &&
           mark_runs_interrupted(store, err);
}
