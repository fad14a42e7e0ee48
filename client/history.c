#include "client/history.h"

#include "base/memory.h"
#include "base/text.h"

const char *const run_state_names[RUN_STATE_COUNT] = {
    [RUN_RUNNING] = "running", [RUN_UNCHANGED] = "unchanged", [RUN_UNAPPLIED] = "unapplied",
    [RUN_APPLIED] = "applied", [RUN_UNDONE] = "undone",       [RUN_DISCARDED] = "discarded",
};

void run_record_free(struct run_record *run) {
    free(run->id);
    free(run->agent);
    string_list_free(&run->includes);
    free(run->workspace);
    free(run->builds_on);
    free(run->edits);
    free(run);
}

void history_free(struct history *history) {
    while (history->latest)
        history_forget(history, history->latest);
    while (history->conversations) {
        AUTO_FREE struct client_conversation *conversation = history->conversations;
        history->conversations = conversation->next;
        free(conversation->host_url);
        mirror_clear(&conversation->mirror);
        edits_release(&conversation->unapplied);
    }
    apply_record_clear(&history->applying);
    apply_record_clear(&history->applied);
}

bool run_record_may_hold_edits(const struct run_record *run) {
    return run->state == RUN_RUNNING || run->state == RUN_UNAPPLIED;
}

bool id_is_sound(const char *id) {
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    return !text_is_empty(id) && strlen(id) <= ID_MOST && id[strspn(id, allowed)] == '\0';
}

struct client_conversation *history_conversation(struct history *history, const char *host_url) {
    struct client_conversation **link = &history->conversations;
    while (*link && !text_equal((*link)->host_url, host_url))
        link = &(*link)->next;
    if (!*link) {
        *link = memory_alloc(sizeof **link);
        (*link)->host_url = text_copy(host_url);
    }
    return *link;
}

struct run_record *history_with_id(const struct history *history, const char *id) {
    struct run_record *run = history->latest;
    while (run && !text_equal(run->id, id))
        run = run->earlier;
    return run;
}

bool history_has_no_run(struct error *err) {
    return error_set(err, ERROR_NOT_FOUND,
                     "there has been no run in this folder; start one with: "
                     "guestroom run AGENT PROMPT");
}

bool history_find(const struct history *history, const char *id, struct run_record **out,
                  struct error *err) {
    *out = id ? history_with_id(history, id) : history->latest;
    if (*out)
        return true;
    if (!id)
        return history_has_no_run(err);
    AUTO_STRINGS struct string_list known = {0};
    size_t matches = 0;
    for (struct run_record *run = history->latest; run; run = run->earlier) {
        string_list_format(&known, "%s (%s)", run->id, run_state_names[run->state]);
        if (text_starts_with(run->id, id) && matches++ == 0)
            *out = run;
    }
    AUTO_FREE char *listed = string_list_join(&known, ", ");
    return matches == 1 || error_set(err, ERROR_NOT_FOUND,
                                     "\"%s\" names no one run that this project keeps; it has: %s",
                                     id, known.count > 0 ? listed : "none");
}

void history_add(struct history *history, struct run_record *run) {
    for (struct run_record *old = history->latest, *next = NULL; old; old = next) {
        next = old->earlier;
        if (!run_record_may_hold_edits(old) && !text_equal(old->id, history->applied.run_id))
            history_forget(history, old);
    }
    run->earlier = history->latest;
    history->latest = run;
}

void history_forget(struct history *history, struct run_record *run) {
    struct run_record **link = &history->latest;
    while (*link != run)
        link = &(*link)->earlier;
    *link = run->earlier;
    run_record_free(run);
}

static bool record_needs_file(const struct apply_record *record, const char *name) {
    if (!record->journal || !text_starts_with(name, record->journal))
        return false;
    const char *ending = name + strlen(record->journal);
    return *ending == '\0' || text_equal(ending, ATTRIBUTES_ENDING);
}

bool history_needs_file(const struct history *history, const char *name) {
    for (const struct run_record *run = history->latest; run; run = run->earlier)
        if (text_equal(run->edits, name))
            return true;
    return record_needs_file(&history->applying, name) ||
           record_needs_file(&history->applied, name);
}
