#include "client/history_file.h"

#include "base/encoding.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/state_file.h"

enum { HISTORY_FORMAT = 2, MOST_FOUND = 50 * 1000 * 1000 };

/* A project may keep thousands of runs, so records are found by id through these two objects. */
struct loader {
    struct history *history;
    json_t *runs;
    json_t *conversations;
};

static void index_put(json_t *index, const char *id, void *record) {
    if (!json_object_get(index, id))
        json_object_set_new(index, id, json_integer((json_int_t)(intptr_t)record));
}

static void *index_get(const json_t *index, const char *id) {
    return (void *)(intptr_t)json_get_integer(index, id); // NOLINT(performance-no-int-to-ptr)
}

static struct loader loader_for(struct history *history) {
    struct loader loader = {history, json_object(), json_object()};
    for (struct run_record *run = history->latest; run; run = run->earlier)
        index_put(loader.runs, run->id, run);
    for (struct client_conversation *each = history->conversations; each; each = each->next)
        index_put(loader.conversations, each->id, each);
    return loader;
}

static void loader_free(struct loader *loader) {
    json_decref(loader->runs);
    json_decref(loader->conversations);
}

static struct client_conversation *conversation_named(struct loader *loader, const char *id) {
    if (!index_get(loader->conversations, id))
        index_put(loader->conversations, id, history_new_conversation(loader->history, id));
    return index_get(loader->conversations, id);
}

static enum run_state state_named(const char *name) {
    for (enum run_state state = 0; state < RUN_STATE_COUNT; state++)
        if (text_equal(name, run_state_names[state]))
            return state;
    return RUN_UNCHANGED;
}

/* Leaves a text that is the same where it is. */
static void read_text(char **field, const json_t *stored, const char *key) {
    if (!text_equal(*field, json_get_text(stored, key)))
        text_replace(field, json_get_text(stored, key));
}

static bool read_run(struct loader *loader, const json_t *stored, struct run_record *run) {
    const char *conversation = json_get_text(stored, "conversation");
    read_text(&run->id, stored, "id");
    read_text(&run->host_url, stored, "host");
    read_text(&run->agent, stored, "agent");
    read_text(&run->slot, stored, "slot");
    read_text(&run->workspace, stored, "workspace");
    read_text(&run->builds_on, stored, "carries");
    read_text(&run->edits, stored, "edits");
    run->state = state_named(json_get_text(stored, "state"));
    run->from_version = json_get_integer(stored, "from_version");
    run->holds_slot = json_get_flag(stored, "holds_slot");
    run->has_context = json_get_flag(stored, "has_context");
    run->discards_told = (size_t)json_get_integer(stored, "discards_told");
    run->has_dropped = json_get_flag(stored, "has_dropped");
    run->expired = json_get_flag(stored, "expired");
    string_list_free(&run->includes);
    json_get_strings(stored, "includes", &run->includes);
    if (!run->host_url || !id_is_sound(run->slot) || !id_is_sound(conversation))
        return false;
    run->conversation = conversation_named(loader, conversation);
    return true;
}

static json_t *if_true(bool flag) {
    return flag ? json_true() : NULL;
}

static json_t *run_to_json(const struct run_record *run) {
    return json_pack("{ss* ss ss ss* ss ss ss* sI so* so* so* so* ss* ss* so* so*}", "id", run->id,
                     "conversation", run->conversation->id, "host", run->host_url, "agent",
                     run->agent, "state", run_state_names[run->state], "slot", run->slot,
                     "workspace", run->workspace, "from_version", (json_int_t)run->from_version,
                     "holds_slot", if_true(run->holds_slot), "has_context",
                     if_true(run->holds_slot && run->has_context), "discards_told",
                     run->discards_told ? json_integer((json_int_t)run->discards_told) : NULL,
                     "includes", run->includes.count ? json_from_strings(&run->includes) : NULL,
                     "carries", run->builds_on, "edits", run->edits, "expired",
                     if_true(run->expired), "has_dropped", if_true(run->has_dropped));
}

/* "found" is one flat list: a mode, a depth, and how many paths in a row have them. */
static void read_apply(const json_t *stored, struct apply_record *record) {
    const json_t *found = json_object_get(stored, "found");
    read_text(&record->journal, stored, "edits");
    read_text(&record->run_id, stored, "run");
    read_text(&record->run_edits, stored, "run_edits");
    size_t capacity = 0;
    record->found = memory_make_room(NULL, 0, &capacity, sizeof *record->found);
    for (size_t i = 0; i + 2 < json_array_size(found); i += 3) {
        struct found_path path = {(uint32_t)json_integer_value(json_array_get(found, i)),
                                  (size_t)json_integer_value(json_array_get(found, i + 1))};
        for (json_int_t left = json_integer_value(json_array_get(found, i + 2));
             left > 0 && record->found_count < MOST_FOUND; left--) {
            record->found =
                memory_make_room(record->found, record->found_count, &capacity, sizeof path);
            record->found[record->found_count++] = path;
        }
    }
}

static json_t *apply_to_json(const struct apply_record *record) {
    if (!record->journal)
        return NULL;
    json_t *found = json_array();
    for (size_t first = 0, end = 0; first < record->found_count; first = end) {
        struct found_path path = record->found[first];
        while (end < record->found_count && record->found[end].mode == path.mode &&
               record->found[end].depth == path.depth)
            end++;
        json_array_append_new(found, json_integer(path.mode));
        json_array_append_new(found, json_integer((json_int_t)path.depth));
        json_array_append_new(found, json_integer((json_int_t)(end - first)));
    }
    return json_pack("{ss so ss* ss*}", "edits", record->journal, "found", found, "run",
                     record->run_id, "run_edits", record->run_edits);
}

/* Format 1 had one workspace on each host, and tied only a run to the one whose edits it took. */
static void upgrade_run(json_t *run, const char *conversation) {
    const char *host = json_get_text(run, "host");
    AUTO_FREE char *slot = short_name_for(host ? host : "");
    json_object_set_new(run, "slot", json_string(slot));
    json_object_set_new(run, "conversation", json_text(conversation));
}

static void upgrade_apply(json_t *record) {
    json_t *pairs = json_object_get(record, "found");
    json_t *found = json_array();
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        json_array_append(found, json_array_get(pairs, i));
        if (i % 2 == 1)
            json_array_append_new(found, json_integer(1));
    }
    json_object_set_new(record, "found", found);
}

static void upgrade(json_t *stored) {
    const json_t *runs = json_object_get(stored, "runs");
    AUTO_JSON json_t *holders = json_object();
    for (size_t i = json_array_size(runs); i-- > 0;) {
        json_t *run = json_array_get(runs, i);
        bool is_unjoined = text_equal(json_get_text(run, "state"), "running") ||
                           text_equal(json_get_text(run, "state"), "discarded");
        const char *base = is_unjoined ? json_get_text(run, "carries") : NULL;
        upgrade_run(run, base ? base : json_get_text(run, "id"));
        const char *slot = json_get_text(run, "slot");
        if (slot && !json_object_get(holders, slot)) {
            json_object_set(holders, slot, run);
            json_object_update_new(run, json_pack("{sb sb}", "holds_slot", 1, "has_context", 1));
        }
    }
    json_t *applied = json_object_get(stored, "applied");
    upgrade_apply(json_object_get(stored, "applying"));
    upgrade_apply(applied);
    if (applied)
        json_object_set_new(stored, "applied", json_pack("[O]", applied));
}

static bool read_runs(struct loader *loader, const json_t *runs) {
    struct run_record **link = &loader->history->latest;
    *link = NULL;
    for (size_t i = json_array_size(runs); i-- > 0;) {
        const json_t *stored = json_array_get(runs, i);
        const char *id = json_get_text(stored, "id");
        if (!id_is_sound(id))
            return false;
        struct run_record *run = index_get(loader->runs, id);
        json_object_del(loader->runs, id);
        run = run ? run : history_new_run(loader->history);
        if (!read_run(loader, stored, run))
            return false;
        run->earlier = NULL;
        *link = run;
        link = &run->earlier;
    }
    return true;
}

static bool read_history(const json_t *stored, struct history *history) {
    AUTO(loader_free) struct loader loader = loader_for(history);
    if (!read_runs(&loader, json_object_get(stored, "runs")))
        return false;
    history_link(history);
    for (struct client_conversation *each = history->conversations; each; each = each->next) {
        string_list_free(&each->discarded);
        json_get_strings(json_object_get(stored, "discarded"), each->id, &each->discarded);
    }
    history->tree_version = json_get_integer(stored, "tree_version");
    apply_record_clear(&history->applying);
    read_apply(json_object_get(stored, "applying"), &history->applying);
    while (history->applied)
        history_pop_apply(history);
    const json_t *applied = json_object_get(stored, "applied");
    for (size_t i = 0; i < json_array_size(applied); i++)
        read_apply(json_array_get(applied, i), history_push_apply(history));
    return true;
}

bool history_file_load(const char *path, struct history *history, struct error *err) {
    AUTO_BUFFER struct buffer text = {0};
    AUTO_JSON json_t *stored = NULL;
    if (!file_exists(path))
        return read_history(NULL, history);
    if (!file_read(path, STATE_FILE_MOST, &text, err))
        return false;
    /* A run takes the lock several times, and mostly finds what it left. */
    if (text.size > 0 && text.size == history->stored.size &&
        memcmp(text.data, history->stored.data, text.size) == 0)
        return true;
    buffer_free(&history->stored);
    if (!state_file_parse(path, &text, HISTORY_FORMAT, &stored, err))
        return false;
    if (json_get_integer(stored, "format") == 1)
        upgrade(stored);
    if (!read_history(stored, history))
        return state_file_is_damaged(path, err);
    buffer_add(&history->stored, text.data, text.size);
    return true;
}

/* Lists are stored oldest first. */
bool history_file_save(const char *path, const char *root, struct history *history,
                       struct error *err) {
    json_t *runs = json_array();
    json_t *applied = json_array();
    json_t *discarded = json_object();
    AUTO_JSON json_t *stored =
        json_pack("{si so so so* so sI}", "format", HISTORY_FORMAT, "runs", runs, "discarded",
                  discarded, "applying", apply_to_json(&history->applying), "applied", applied,
                  "tree_version", (json_int_t)history->tree_version);
    json_set_path(stored, root);
    buffer_free(&history->stored);
    for (const struct run_record *run = history->latest; run; run = run->earlier)
        if (json_array_insert_new(runs, 0, run_to_json(run)) != 0)
            return error_set(err, ERROR_SYSTEM, "cannot record run %s in %s", run->id, path);
    for (const struct apply_record *record = history->applied; record; record = record->earlier)
        json_array_insert_new(applied, 0, apply_to_json(record));
    for (const struct client_conversation *each = history->conversations; each; each = each->next)
        if (each->last && each->discarded.count > 0)
            json_object_set_new(discarded, each->id, json_from_strings(&each->discarded));
    AUTO_FREE char *text = json_to_text(stored);
    if (!file_replace(path, text, strlen(text), SURVIVE_CRASH, err))
        return false;
    buffer_add_text(&history->stored, text);
    return true;
}

char *history_file_root(const struct history *history) {
    AUTO_JSON json_t *stored = json_parse(buffer_text(&history->stored), history->stored.size);
    const char *encoded = json_get_text(stored, "path_base64");
    AUTO_BUFFER struct buffer exact = {0};
    return encoded && base64_decode(encoded, &exact) ? buffer_take(&exact)
                                                     : text_copy(json_get_text(stored, "path"));
}

bool history_file_load_pending(const char *path, struct history *history, struct pending_run *out,
                               struct error *err) {
    AUTO_JSON json_t *stored = NULL;
    if (!state_file_load(path, &stored, err))
        return false;
    if (json_object_size(stored) == 0)
        return true;
    const char *key = json_get_text(stored, "key");
    const struct run_record *base = history_with_id(history, json_get_text(stored, "carries"));
    if (!json_object_get(stored, "conversation"))
        upgrade_run(stored, base ? base->conversation->id : key);
    AUTO(loader_free) struct loader loader = loader_for(history);
    struct run_record *run = history_new_run(history);
    if (!read_run(&loader, stored, run) || run->id || !id_is_sound(key))
        return state_file_is_damaged(path, err);
    *out = (struct pending_run){.run = run, .asked_ms = json_get_integer(stored, "asked_ms")};
    text_store(out->key, sizeof out->key, key);
    return true;
}

bool history_file_save_pending(const char *path, const struct pending_run *pending, json_t *request,
                               struct error *err) {
    AUTO_JSON json_t *stored = run_to_json(pending->run);
    if (json_object_update(stored, request) != 0 ||
        json_object_update_new(stored, json_pack("{ss sI sb}", "key", pending->key, "asked_ms",
                                                 (json_int_t)pending->asked_ms, "has_context",
                                                 pending->run->has_context)) != 0)
        return error_set(err, ERROR_SYSTEM, "cannot record the run in %s", path);
    return state_file_save(path, stored, SURVIVE_CRASH, err);
}
