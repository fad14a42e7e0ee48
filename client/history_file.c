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

static bool read_run(const json_t *stored, struct history *history) {
    const char *host_url = json_get_text(stored, "host");
    if (!host_url || !json_get_text(stored, "id"))
        return false;
    struct run_record *run = memory_alloc(sizeof *run);
    *run = (struct run_record){.earlier = history->latest,
                               .conversation = history_conversation(history, host_url),
                               .id = copy_field(stored, "id"),
                               .agent = copy_field(stored, "agent"),
                               .state = state_named(json_get_text(stored, "state")),
                               .workspace = copy_field(stored, "workspace"),
                               .from_version = json_get_integer(stored, "from_version"),
                               .builds_on = copy_field(stored, "carries"),
                               .edits = copy_field(stored, "edits")};
    json_get_strings(stored, "includes", &run->includes);
    history->latest = run;
    return true;
}

static json_t *run_to_json(const struct run_record *run) {
    return json_pack("{ss ss* so ss* sI ss ss ss* ss*}", "host", run->conversation->host_url,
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

bool history_file_load(const char *path, struct history *out, struct error *err) {
    AUTO_JSON json_t *stored = NULL;
    if (!state_file_load(path, &stored, err))
        return false;
    const json_t *runs = json_object_get(stored, "runs");
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (!read_run(json_array_get(runs, i), out))
            return error_set(err, ERROR_CORRUPT_STATE, "%s is damaged; restore it or remove it",
                             path);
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
