#include "client/run/slot.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "client/apply/transaction.h"
#include "client/delta/other_checkout.h"
#include "client/git/sent_history.h"

#include <inttypes.h>

#define LOCK_PREFIX "lock-"

enum { IDLE_KEPT = 4, NAP_MS = 25, PATIENCE_MS = 2000 };

static char *lock_path(const struct project *project, const char *name) {
    return text_format("%s/" LOCK_PREFIX "%s", project->folder, name);
}

/* A lock's file names the conversation that holds it. With a NULL `conversation`, any will do. */
static bool is_locked_for(const char *path, const char *conversation) {
    AUTO_CLOSE int fd = os_open(path, OPEN_READ);
    char holder[ID_MOST + 1] = "";
    size_t got = 0;
    return fd >= 0 && !os_lock(fd, false) &&
           (!conversation ||
            (os_read_at(fd, holder, ID_MOST, 0, &got) && text_equal(holder, conversation)));
}

bool slot_is_locked(const struct project *project, const char *name) {
    AUTO_FREE char *path = lock_path(project, name);
    return is_locked_for(path, NULL);
}

bool slot_run_goes_on(const struct project *project, const struct run_record *run,
                      struct error *err) {
    AUTO_FREE char *flag = project_run_flag(project, run);
    return error_set(err, ERROR_NOT_FINISHED,
                     "run %s is still going on; `guestroom follow%s` returns to it, and "
                     "`guestroom cancel%s` ends it",
                     run->id, flag, flag);
}

bool slot_check_is_idle(const struct project *project,
                        const struct client_conversation *conversation, struct error *err) {
    AUTO_STRINGS struct string_list names = {0};
    if (!conversation->last)
        return true;
    if (conversation->last->state == RUN_RUNNING)
        return slot_run_goes_on(project, conversation->last, err) ||
               error_prefix(err, "a conversation takes one turn at a time");
    if (!folder_list(project->folder, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(project->folder, names.items[i]);
        if (text_starts_with(names.items[i], LOCK_PREFIX) && is_locked_for(path, conversation->id))
            return error_set(err, ERROR_BUSY,
                             "another command is starting a turn of the conversation of run %s; "
                             "wait for it, or start a new conversation",
                             conversation->last->id);
    }
    return true;
}

struct candidate {
    char name[ID_MOST + 1];
    const struct run_record *holder;
    /* How many runs came after the holder. */
    size_t age;
    bool has_mirror;
    bool is_running;
    /* A command is about to start a run in it. */
    bool is_filling;
};

/* The last is always a slot that was never used. */
struct candidates {
    struct candidate *items;
    size_t count;
    size_t capacity;
};

static void candidates_free(struct candidates *candidates) {
    free(candidates->items);
}

static bool is_idle(const struct candidate *candidate) {
    return !candidate->is_running && !candidate->is_filling;
}

/* Returns whether the slot was ever used. */
static bool describe(const struct project *project, struct candidate *out) {
    AUTO_FREE char *lock = lock_path(project, out->name);
    AUTO_FREE char *mirror = project_mirror_path(project, out->name);
    const struct run_record *run = project->history.latest;
    for (; run && !(run->holds_slot && text_equal(run->slot, out->name)); run = run->earlier)
        out->age++;
    out->holder = run;
    out->has_mirror = file_exists(mirror);
    out->is_running = run && run->state == RUN_RUNNING;
    out->is_filling = !out->is_running && is_locked_for(lock, NULL);
    return run || out->has_mirror || file_exists(lock);
}

static struct candidates list_candidates(const struct remote *remote) {
    AUTO_FREE char *host = short_name_for(remote->host.url);
    struct candidates all = {0};
    for (bool was_used = true; was_used; all.count++) {
        all.items = memory_make_room(all.items, all.count, &all.capacity, sizeof *all.items);
        struct candidate *next = &all.items[all.count];
        *next = (struct candidate){0};
        /* The first has the name that format 1 gave to a host's only mirror. */
        if (all.count == 0)
            text_store(next->name, sizeof next->name, host);
        else
            snprintf(next->name, sizeof next->name, "%s-%zu", host, all.count);
        was_used = describe(remote->project, next);
    }
    return all;
}

static bool is_spare(const struct candidate *candidate) {
    const struct run_record *holder = candidate->holder;
    return !holder || !holder->conversation->has_agent || holder != holder->conversation->last;
}

static const struct candidate *choose(const struct candidates *all,
                                      const struct client_conversation *conversation,
                                      enum slot_wish wish) {
    const struct candidate *spare = NULL;
    const struct candidate *oldest = NULL;
    const struct candidate *empty = &all->items[all->count - 1];
    size_t idle = 0;
    for (size_t i = all->count - 1; i-- > 0;) {
        const struct candidate *each = &all->items[i];
        if (!is_idle(each))
            continue;
        if (each->holder && each->holder == conversation->last)
            return each;
        idle += each->has_mirror;
        if (!each->has_mirror)
            empty = each;
        else if (is_spare(each))
            spare = spare && spare->age < each->age ? spare : each;
        else
            oldest = oldest && oldest->age > each->age ? oldest : each;
    }
    bool takes_over = oldest && (idle >= IDLE_KEPT || wish == SLOT_NO_COPY);
    return spare ? spare : takes_over ? oldest : empty;
}

/* An idle source also has what setup built. The newest has the least to catch up on. */
static int compare_as_sources(const void *a, const void *b) {
    const struct candidate *one = a;
    const struct candidate *other = b;
    if (one->is_running != other->is_running)
        return one->is_running - other->is_running;
    return (one->age > other->age) - (one->age < other->age);
}

/* Without a source, *is_coming tells whether another command is filling one. */
static bool find_source(struct slot *slot, const struct project *project, struct candidates *all,
                        bool *is_coming, struct error *err) {
    const struct candidate first = all->items[0];
    qsort(all->items, all->count, sizeof *all->items, compare_as_sources);
    for (size_t i = 0; i < all->count; i++)
        slot->has_company |= !is_idle(&all->items[i]);
    for (size_t i = 0; i < all->count; i++) {
        const struct candidate *each = &all->items[i];
        *is_coming |= each->is_filling;
        if (each->is_filling || !each->has_mirror)
            continue;
        if (!project_load_mirror(project, each->name, &slot->mirror, err))
            return false;
        AUTO_FREE char *label = mirror_label(&slot->mirror);
        if (slot->mirror.version != 0 && !string_list_has(&slot->stale, label)) {
            slot->source = text_copy(each->name);
            *is_coming = false;
            return true;
        }
    }
    if (!project_load_mirror(project, NULL, &slot->mirror, err))
        return false;
    /* Each copy that is refused has cost a survey. */
    slot->source_is_foreign = !*is_coming && slot->stale.count < 2 &&
                              other_checkout_find(project, first.name, &slot->stale, &slot->mirror);
    if (slot->source_is_foreign)
        slot->source = text_copy(first.name);
    return true;
}

static bool lock(struct slot *slot, const struct project *project, const char *name,
                 const char *conversation, struct error *err) {
    AUTO_FREE char *path = lock_path(project, name);
    AUTO_CLOSE int fd = os_open(path, OPEN_UPDATE);
    if (fd < 0 || !os_lock(fd, false) || !os_write(fd, conversation, strlen(conversation) + 1))
        return error_system(err, "cannot lock %s", path);
    slot->name = text_copy(name);
    slot->lock = steal_fd(&fd);
    return true;
}

/* It may succeed without a slot, when waiting saves an upload. */
static bool try_to_claim(struct slot *slot, const struct remote *remote,
                         const struct client_conversation *conversation, enum slot_wish wish,
                         struct error *err) {
    const struct project *project = remote->project;
    AUTO(candidates_free) struct candidates all = list_candidates(remote);
    const struct candidate chosen = *choose(&all, conversation, wish);
    bool waits = false;
    if (!slot_check_is_idle(project, conversation, err) ||
        !project_load_mirror(project, chosen.name, &slot->mirror, err))
        return false;
    if (wish == SLOT_MAY_COPY && *slot->mirror.workspace == '\0' &&
        !find_source(slot, project, &all, &waits, err))
        return false;
    return waits || lock(slot, project, chosen.name, conversation->id, err);
}

static void release(struct slot *slot) {
    if (slot->name)
        close(slot->lock);
    free(STEAL(slot->name));
    free(STEAL(slot->source));
    slot->source_is_foreign = false;
    mirror_clear(&slot->mirror);
    edits_release(&slot->unapplied);
}

bool slot_claim(struct slot *slot, struct remote *remote,
                const struct client_conversation *conversation, enum slot_wish wish,
                struct error *err) {
    int interrupts = os_interrupt_count();
    release(slot);
    for (int waited = 0; transaction_lock(remote->project, err); waited += NAP_MS) {
        if (!try_to_claim(slot, remote, conversation, wish, err) &&
            (err->code != ERROR_BUSY || waited >= PATIENCE_MS))
            return false;
        if (slot->name)
            return true;
        project_unlock(remote->project);
        if (waited == PATIENCE_MS && !slot->expects_to_wait)
            project_notify(remote->project, "waiting for another run's upload, to build on it");
        if (os_interrupt_count() > interrupts)
            return error_set(err, ERROR_CANCELLED, "interrupted");
        os_sleep_ms(NAP_MS);
    }
    return false;
}

bool slot_copy(struct slot *slot, struct remote *remote, bool is_one_of_many, struct error *err) {
    struct mirror *mirror = &slot->mirror;
    AUTO_FREE char *path = text_format("/v1/workspaces/%s/copy", mirror->workspace);
    AUTO_JSON json_t *body =
        json_pack("{sI sb sb}", "version", (json_int_t)mirror->version, "own_files",
                  !is_one_of_many && !slot->has_company, "project_only", slot->source_is_foreign);
    AUTO_JSON json_t *answer = NULL;
    const struct call call = {.method = "POST", .path = path, .json = body};
    while (!connection_call_json(remote->connection, &call, &answer, err)) {
        if (err->code == ERROR_UNREACHABLE && remote_wait_to_retry(remote))
            continue;
        if (err->code != ERROR_WORKSPACE_IN_USE)
            string_list_adopt(&slot->stale, mirror_label(mirror));
        if (err->code == ERROR_NOT_FOUND && !slot->source_is_foreign)
            project_forget_mirror(remote->project, slot->source);
        return false;
    }
    remote->lost_ms = 0;
    const char *copy = json_get_text(answer, "id");
    if (!id_is_sound(copy))
        return error_set(err, ERROR_BAD_REQUEST, "the host gave the workspace no proper id");
    AUTO_FREE char *source = STEAL(slot->source);
    if (!slot->source_is_foreign)
        sent_history_copy(remote->project, source, mirror->workspace, slot->name, copy);
    text_store(mirror->workspace, sizeof mirror->workspace, copy);
    mirror->version = json_get_integer(answer, "version");
    return project_save_mirror(remote->project, slot->name, mirror, err);
}

bool slot_drop_workspace(struct slot *slot, struct remote *remote, struct error *err) {
    char *workspace = slot->mirror.workspace;
    AUTO_FREE char *path = text_format("/v1/workspaces/%s", workspace);
    AUTO_BUFFER struct buffer answer = {0};
    struct writer to = writer_to_buffer(&answer);
    const struct call call = {.method = "DELETE", .path = path};
    if (*workspace && !connection_call(remote->connection, &call, &to, err) &&
        err->code != ERROR_NOT_FOUND)
        return false;
    *workspace = '\0';
    return true;
}

void slot_free(struct slot *slot) {
    release(slot);
    string_list_free(&slot->stale);
}
