#include "client/history.h"

#include "base/encoding.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"
#include "transfer/tree/fingerprint.h"

/* Scripts are counted apart, so that a loop of them pushes out no conversation. */
enum { AGENT_RUNS_KEPT = 300, SHELL_RUNS_KEPT = 100, APPLIES_KEPT = 20, IDS_NAMED = 5 };

const char *const run_state_names[RUN_STATE_COUNT] = {
    [RUN_RUNNING] = "running",     [RUN_UNCHANGED] = "unchanged", [RUN_UNAPPLIED] = "unapplied",
    [RUN_APPLIED] = "applied",     [RUN_UNDONE] = "undone",       [RUN_DISCARDED] = "discarded",
    [RUN_CONTINUED] = "continued",
};

static void pop_apply(struct apply_record **top) {
    AUTO_FREE struct apply_record *record = *top;
    *top = record->earlier;
    apply_record_clear(record);
}

void history_free(struct history *history) {
    while (history->owned) {
        AUTO_FREE struct run_record *run = history->owned;
        history->owned = run->next_owned;
        free(run->id);
        free(run->host_url);
        free(run->agent);
        string_list_free(&run->includes);
        free(run->slot);
        free(run->workspace);
        free(run->builds_on);
        free(run->edits);
    }
    while (history->conversations) {
        AUTO_FREE struct client_conversation *conversation = history->conversations;
        history->conversations = conversation->next;
        free(conversation->id);
        string_list_free(&conversation->discarded);
    }
    apply_record_clear(&history->applying);
    while (history->applied)
        history_pop_apply(history);
    string_list_free(&history->forgotten);
    buffer_free(&history->stored);
    *history = (struct history){0};
}

struct run_record *history_new_run(struct history *history) {
    struct run_record *run = memory_alloc(sizeof *run);
    run->next_owned = history->owned;
    return history->owned = run;
}

struct client_conversation *history_new_conversation(struct history *history, const char *id) {
    struct client_conversation *conversation = memory_alloc(sizeof *conversation);
    conversation->id = id ? text_copy(id) : random_hex(8);
    conversation->next = history->conversations;
    return history->conversations = conversation;
}

void history_link(struct history *history) {
    for (struct client_conversation *each = history->conversations; each; each = each->next) {
        each->last = NULL;
        each->has_agent = false;
    }
    for (struct run_record *run = history->latest; run; run = run->earlier) {
        if (!run->conversation->last)
            run->conversation->last = run;
        run->conversation->has_agent |= !agent_is_shell(run->agent);
    }
}

bool run_record_may_hold_edits(const struct run_record *run) {
    return run->state == RUN_RUNNING || run->state == RUN_UNAPPLIED;
}

bool agent_is_shell(const char *agent) {
    return text_equal_loosely(agent, "shell");
}

bool id_is_sound(const char *id) {
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    return !text_is_empty(id) && strlen(id) <= ID_MOST && id[strspn(id, allowed)] == '\0';
}

char *short_name_for(const char *text) {
    return hex_encode(fingerprint_of(text, strlen(text)).bytes, 12);
}

struct run_record *history_with_id(const struct history *history, const char *id) {
    struct run_record *run = id ? history->latest : NULL;
    while (run && !text_equal(run->id, id))
        run = run->earlier;
    return run;
}

bool history_has_no_run(struct error *err) {
    return error_set(err, ERROR_NOT_FOUND,
                     "there has been no run in this folder; start one with: "
                     "guestroom run AGENT PROMPT");
}

/* Returns how many ids start so, and names the newest of them. */
static size_t match_ids(const struct history *history, const char *start, struct run_record **one,
                        struct buffer *names) {
    size_t count = 0;
    for (struct run_record *run = history->latest; run; run = run->earlier) {
        if (!text_starts_with_any_case(run->id, start))
            continue;
        *one = run;
        if (count < IDS_NAMED)
            buffer_format(names, "%s%s (%s)", count ? ", " : "", run->id,
                          run_state_names[run->state]);
        count++;
    }
    if (count > IDS_NAMED)
        buffer_format(names, " and %zu more", count - IDS_NAMED);
    return count;
}

bool history_find(const struct history *history, const char *id, struct run_record **out,
                  struct error *err) {
    *out = id ? history_with_id(history, id) : history->latest;
    if (*out)
        return true;
    if (!id)
        return history_has_no_run(err);
    /* As from a script whose variable is not set. */
    if (*id == '\0')
        return error_set(err, ERROR_USAGE, "the run's id is empty; `guestroom runs` lists them");
    AUTO_BUFFER struct buffer names = {0};
    size_t matches = match_ids(history, id, out, &names);
    if (matches > 1)
        return error_set(err, ERROR_NOT_FOUND,
                         "\"%.100s\" is ambiguous; give more of the id of one of: %s", id,
                         buffer_text(&names));
    if (matches == 1)
        return true;
    bool any = match_ids(history, "", out, &names) > 0;
    return error_set(err, ERROR_NOT_FOUND,
                     "this project has no run \"%.100s\"; `guestroom runs` lists what it has: %s",
                     id, any ? buffer_text(&names) : "none");
}

static bool can_be_undone(const struct history *history, const struct run_record *run) {
    for (const struct apply_record *record = history->applied; record; record = record->earlier)
        if (text_equal(record->run_id, run->id))
            return true;
    return false;
}

static void forget_at(struct history *history, struct run_record **link) {
    string_list_add(&history->forgotten, (*link)->id);
    *link = (*link)->earlier;
}

static void let_go(struct history *history) {
    size_t agents = 0;
    size_t scripts = 0;
    for (struct run_record **link = &history->latest, *run; (run = *link);) {
        bool is_old =
            agent_is_shell(run->agent) ? ++scripts >= SHELL_RUNS_KEPT : ++agents >= AGENT_RUNS_KEPT;
        bool is_needed = run_record_may_hold_edits(run) ||
                         (run->state == RUN_UNDONE && agents + scripts < APPLIES_KEPT) ||
                         ((is_old || !run->expired) && can_be_undone(history, run));
        if (!is_needed && run->state != RUN_UNCHANGED) {
            free(STEAL(run->edits));
            run->expired = true;
        }
        /* Unapplied edits are no use to an agent without the turns that led to them. */
        if (is_old && !is_needed &&
            !(run->conversation->has_agent && run_record_may_hold_edits(run->conversation->last) &&
              agents + scripts < 2 * AGENT_RUNS_KEPT))
            forget_at(history, link);
        else
            link = &run->earlier;
    }
}

void history_add(struct history *history, struct run_record *run) {
    let_go(history);
    for (struct run_record *old = history->latest; old; old = old->earlier)
        old->holds_slot = old->holds_slot && !text_equal(old->slot, run->slot);
    run->holds_slot = true;
    run->earlier = history->latest;
    history->latest = run;
    history_link(history);
}

/* What points to the run, or to NULL if it is not among the runs. */
static struct run_record **link_to(struct history *history, const struct run_record *run) {
    struct run_record **link = &history->latest;
    while (*link && *link != run)
        link = &(*link)->earlier;
    return link;
}

void history_make_latest(struct history *history, struct run_record *run) {
    if (run != run->conversation->last)
        return;
    *link_to(history, run) = run->earlier;
    run->earlier = history->latest;
    history->latest = run;
}

void history_forget(struct history *history, struct run_record *run) {
    struct run_record **link = link_to(history, run);
    if (*link)
        forget_at(history, link);
    history_link(history);
}

struct apply_record *history_push_apply(struct history *history) {
    struct apply_record *record = memory_alloc(sizeof *record);
    record->earlier = history->applied;
    history->applied = record;
    struct apply_record **link = &history->applied;
    for (size_t kept = 0; *link && kept < APPLIES_KEPT; kept++)
        link = &(*link)->earlier;
    while (*link)
        pop_apply(link);
    return record;
}

void history_pop_apply(struct history *history) {
    pop_apply(&history->applied);
}

static void list_apply_files(const struct apply_record *record, struct string_list *out) {
    if (record->run_edits)
        string_list_add(out, record->run_edits);
    if (!record->journal)
        return;
    string_list_add(out, record->journal);
    string_list_format(out, "%s" ATTRIBUTES_ENDING, record->journal);
}

void history_list_files(const struct history *history, struct string_list *out) {
    for (const struct run_record *run = history->latest; run; run = run->earlier)
        if (run->edits)
            string_list_add(out, run->edits);
    list_apply_files(&history->applying, out);
    for (const struct apply_record *record = history->applied; record; record = record->earlier)
        list_apply_files(record, out);
}
