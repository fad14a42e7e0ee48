#include "client/history_file.h"

#include "base/memory.h"
#include "base/text.h"
#include "client/state_file.h"

static char *copy_field(const json_t *object, const char *key) {
    return text_copy(json_get_text(object, key));
}

static enum run_state state_named(const char *name) {
    for (enum run_state state = 0; state < RUN_STATE_COUNT; state++)
        if (text_equal(name, run_state_names[state]))
            return state;
    return RUN_UNCHANGED;
}

/* NULL if it names no host. */
static struct run_record *read_run(const json_t *stored, struct history *history) {
    const char *host_url = json_get_text(stored, "host");
    if (!host_url)
        return NULL;
    struct run_record *run = memory_alloc(sizeof *run);
    *run = (struct run_record){.conversation = history_conversation(history, host_url),
                               .id = copy_field(stored, "id"),
                               .agent = copy_field(stored, "agent"),
                               .state = state_named(json_get_text(stored, "state")),
                               .workspace = copy_field(stored, "workspace"),
                               .from_version = json_get_integer(stored, "from_version"),
                               .builds_on = copy_field(stored, "carries"),
                               .edits = copy_field(stored, "edits")};
    json_get_strings(stored, "includes", &run->includes);
    return run;
}

static json_t *run_to_json(const struct run_record *run) {
    return json_pack("{ss ss* so ss* sI ss* ss ss* ss*}", "host", run->conversation->host_url,
                     "agent", run->agent, "includes", json_from_strings(&run->includes),
                     "workspace", run->workspace, "from_version", (json_int_t)run->from_version,
                     "id", run->id, "state", run_state_names[run->state], "carries", run->builds_on,
                     "edits", run->edits);
}

/* "found" is one flat list: a mode and a depth for each path. */
static struct apply_record read_apply(const json_t *stored) {
    const json_t *found = json_object_get(stored, "found");
    struct apply_record record = {.journal = copy_field(stored, "edits"),
                                  .found_count = json_array_size(found) / 2,
                                  .run_id = copy_field(stored, "run")};
    record.found = memory_resize(NULL, record.found_count + 1, sizeof *record.found);
    for (size_t i = 0; i < record.found_count; i++) {
        record.found[i].mode = (uint32_t)json_integer_value(json_array_get(found, 2 * i));
        record.found[i].depth = (size_t)json_integer_value(json_array_get(found, 2 * i + 1));
    }
    return record;
}

static json_t *apply_to_json(const struct apply_record *record) {
    if (!record->journal)
        return NULL;
    json_t *found = json_array();
    for (size_t i = 0; i < record->found_count; i++) {
        json_array_append_new(found, json_integer(record->found[i].mode));
        json_array_append_new(found, json_integer((json_int_t)record->found[i].depth));
    }
    return json_pack("{ss so ss*}", "edits", record->journal, "found", found, "run",
                     record->run_id);
}

static bool is_damaged(const char *path, struct error *err) {
    return error_set(err, ERROR_CORRUPT_STATE, "%s is damaged; restore it or remove it", path);
}

bool history_file_load(const char *path, struct history *out, struct error *err) {
    AUTO_JSON json_t *stored = NULL;
    if (!state_file_load(path, &stored, err))
        return false;
    const json_t *runs = json_object_get(stored, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *each = json_array_get(runs, i);
        struct run_record *run = json_get_text(each, "id") ? read_run(each, out) : NULL;
        if (!run)
            return is_damaged(path, err);
        run->earlier = out->latest;
        out->latest = run;
    }
    out->applying = read_apply(json_object_get(stored, "applying"));
    out->applied = read_apply(json_object_get(stored, "applied"));
    return true;
}

bool history_file_save(const char *path, const char *root, const struct history *history,
                       struct error *err) {
    json_t *runs = json_array();
    AUTO_JSON json_t *stored =
        json_pack("{so so* so*}", "runs", runs, "applying", apply_to_json(&history->applying),
                  "applied", apply_to_json(&history->applied));
    json_set_path(stored, root);
    /* Oldest first. */
    for (const struct run_record *run = history->latest; run; run = run->earlier)
        if (json_array_insert_new(runs, 0, run_to_json(run)) != 0)
            return error_set(err, ERROR_SYSTEM, "cannot record run %s in %s", run->id, path);
    return state_file_save(path, stored, SURVIVE_CRASH, err);
}

void pending_run_free(struct pending_run *pending) {
    if (pending->run)
        run_record_free(pending->run);
    free(pending->key);
}

bool history_file_load_pending(const char *path, struct history *history, struct pending_run *out,
                               struct error *err) {
    AUTO_JSON json_t *stored = NULL;
    if (!state_file_load(path, &stored, err))
        return false;
    if (json_object_size(stored) == 0)
        return true;
    *out = (struct pending_run){read_run(stored, history), copy_field(stored, "key"),
                                json_get_integer(stored, "asked_ms")};
    return (out->run && !out->run->id && id_is_sound(out->key)) || is_damaged(path, err);
}

bool history_file_save_pending(const char *path, const struct run_record *run, const char *key,
                               int64_t asked_ms, struct error *err) {
    AUTO_JSON json_t *stored = run_to_json(run);
    if (json_object_update_new(stored,
                               json_pack("{ss sI}", "key", key, "asked_ms", (json_int_t)asked_ms)))
        return error_set(err, ERROR_SYSTEM, "cannot record the run in %s", path);
    return state_file_save(path, stored, SURVIVE_CRASH, err);
}
