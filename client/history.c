#include "client/history.h"

#include "base/memory.h"
#include "base/text.h"
#include "client/run/mirror.h"

static const char *const state_names[] = {
    [RUN_RUNNING] = "running", [RUN_UNCHANGED] = "unchanged", [RUN_UNAPPLIED] = "unapplied",
    [RUN_APPLIED] = "applied", [RUN_UNDONE] = "undone",       [RUN_DISCARDED] = "discarded",
};

enum run_state run_state(const json_t *run) {
    for (size_t state = 0; state < COUNT_OF(state_names); state++)
        if (text_equal(json_get_text(run, "state"), state_names[state]))
            return (enum run_state)state;
    return RUN_UNCHANGED;
}

const char *run_state_name(const json_t *run) {
    return state_names[run_state(run)];
}

void run_set_state(json_t *run, enum run_state state) {
    json_object_set_new(run, "state", json_string(state_names[state]));
}

bool id_is_sound(const char *id) {
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    return !text_is_empty(id) && strlen(id) <= ID_MOST && id[strspn(id, allowed)] == '\0';
}

static json_t *runs_of(const struct project *project) {
    return json_object_get(project->memory, "runs");
}

json_t *history_latest(const struct project *project) {
    return json_array_get(runs_of(project), json_array_size(runs_of(project)) - 1);
}

json_t *history_with_id(const struct project *project, const char *id) {
    for (size_t i = json_array_size(runs_of(project)); i-- > 0;)
        if (text_equal(json_get_text(json_array_get(runs_of(project), i), "id"), id))
            return json_array_get(runs_of(project), i);
    return NULL;
}

bool history_find(const struct project *project, const char *id, json_t **out, struct error *err) {
    *out = id ? history_with_id(project, id) : history_latest(project);
    if (*out)
        return true;
    if (!id)
        return project_has_no_run(err);
    AUTO_STRINGS struct string_list known = {0};
    size_t matches = 0;
    for (size_t i = json_array_size(runs_of(project)); i-- > 0;) {
        json_t *run = json_array_get(runs_of(project), i);
        string_list_format(&known, "%s (%s)", json_get_text(run, "id"), run_state_name(run));
        if (text_starts_with(json_get_text(run, "id"), id) && matches++ == 0)
            *out = run;
    }
    AUTO_FREE char *listed = string_list_join(&known, ", ");
    return matches == 1 || error_set(err, ERROR_NOT_FOUND,
                                     "\"%s\" names no one run that this project keeps; it has: %s",
                                     id, known.count > 0 ? listed : "none");
}

static bool may_hold_edits(const json_t *run) {
    return run_state(run) == RUN_RUNNING || run_state(run) == RUN_UNAPPLIED;
}

void history_add(struct project *project, json_t *run) {
    const char *applied = json_get_text(json_object_get(project->memory, "applied"), "run");
    for (size_t i = json_array_size(runs_of(project)); i-- > 0;) {
        const json_t *earlier = json_array_get(runs_of(project), i);
        if (!may_hold_edits(earlier) && !text_equal(json_get_text(earlier, "id"), applied))
            json_array_remove(runs_of(project), i);
    }
    json_array_append(runs_of(project), run);
}

void history_forget(struct project *project, const json_t *run) {
    for (size_t i = json_array_size(runs_of(project)); i-- > 0;)
        if (json_array_get(runs_of(project), i) == run)
            json_array_remove(runs_of(project), i);
}

json_t *history_list_waiting(const struct project *project, const json_t *but) {
    json_t *waiting = json_array();
    for (size_t i = 0; i < json_array_size(runs_of(project)); i++) {
        json_t *run = json_array_get(runs_of(project), i);
        if (run != but && may_hold_edits(run))
            json_array_append(waiting, run);
    }
    return waiting;
}

/* Versions that share bytes would let a small download fill a disk. */
static bool check_holds_all(const struct edits *edits, struct error *err) {
    struct file_stamp file = {0};
    bool holds_all = os_stat_fd(edits->fd, &file);
    for (size_t i = 0; holds_all && i < edits->change_count; i++) {
        holds_all = edits->changes[i].after.size <= file.size;
        file.size -= edits->changes[i].after.size;
    }
    return holds_all ||
           error_set(err, ERROR_CORRUPT_STATE, "the edits claim more bytes than they hold");
}

bool run_open_edits(const struct project *project, const json_t *run, struct edits **out,
                    struct error *err) {
    AUTO_FREE char *path = project_edits_path(project, run);
    if (json_get_text(run, "edits"))
        return edits_open(path, out, err) && check_holds_all(*out, err);
    *out = memory_alloc(sizeof **out);
    **out = edits_none;
    return true;
}
