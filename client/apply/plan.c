#include "client/apply/plan.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/apply/resolve.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/walk.h"

#include <errno.h>
#include <inttypes.h>

struct planner {
    struct plan *plan;
    struct cursor *cursor;
    struct edits_writer *journal;
    /* The files that the plan deletes, by inode: a name may have several spellings. */
    json_t *deleted;
};

struct inode_key {
    char text[24];
};

static struct inode_key key_of(const struct file_stamp *stamp) {
    struct inode_key key;
    snprintf(key.text, sizeof key.text, "%" PRIu64, stamp->inode);
    return key;
}

static bool is_deleted(const struct planner *planner, const struct file_stamp *stamp) {
    return json_object_get(planner->deleted, key_of(stamp).text) != NULL;
}

/* For a path whose folder can't be opened: finds where the way there ends, and why. */
static bool trace_way(struct planner *planner, struct step *step, struct error *err) {
    step->depth_found = 0;
    for (const char *slash = step->path; (slash = strchr(slash + 1, '/')); step->depth_found++) {
        AUTO_FREE char *above = text_copy_part(step->path, (size_t)(slash - step->path));
        const struct dir *parent = cursor_parent(planner->cursor, above);
        struct file_stamp stamp;
        if (!parent || !dir_stat(parent, path_name(above), &stamp))
            return errno == ENOENT || error_system(err, "cannot look at %s", above);
        if (stamp.kind == FILE_FOLDER)
            continue;
        if (step->wanted->kind != FILE_NONE && !is_deleted(planner, &stamp))
            step_conflict(step, text_format("%s is a %s here, not a folder", above,
                                            stamp.kind == FILE_LINK ? "link" : "file"));
        return true;
    }
    return error_set(err, ERROR_SYSTEM, "cannot open its folder; check the folder's permissions");
}

static enum walk_step require_deleted(void *context, const struct walk_entry *entry,
                                      struct error *err) {
    if (entry->stamp.kind == FILE_FOLDER || is_deleted(context, &entry->stamp))
        return WALK_ON;
    error_format(err, ERROR_CONFLICT, "a folder is here that holds %s", entry->path);
    return WALK_FAIL;
}

/* A folder gives way to a file only if the plan deletes all that it holds. */
static void judge_folder(struct planner *planner, struct step *step) {
    const struct dir *folder = cursor_folder(planner->cursor, step->path);
    const struct walk_hooks hooks = {.visit = require_deleted, .context = planner};
    struct error cause = {.message = "a folder is here that can't be read"};
    if (!folder || !walk_tree(folder, &hooks, &cause))
        step_conflict(step, text_copy(cause.message));
}

static bool look(struct planner *planner, struct step *step, struct error *err) {
    const struct dir *parent = cursor_parent(planner->cursor, step->path);
    if (!parent)
        return trace_way(planner, step, err);
    step->depth_found = entry_path_depth(step->path) - 1;
    if (!dir_stat(parent, path_name(step->path), &step->found))
        return errno == ENOENT || error_system(err, "cannot look at it");

    if (step->found.kind == FILE_SPECIAL)
        step_conflict(step, text_copy("a socket, pipe or device is here"));
    else if (step->found.kind == FILE_FOLDER && step->wanted->kind != FILE_NONE)
        judge_folder(planner, step);
    else if (step->base->kind == FILE_NONE && is_deleted(planner, &step->found))
        step->found = (struct file_stamp){0};
    return true;
}

static bool plan_step(struct planner *planner, struct step *step, struct error *err) {
    if (!look(planner, step, err))
        return error_prefix(err, "%s", step->path);
    if (step->outcome == STEP_CONFLICT)
        return true;
    const struct dir *parent = cursor_parent(planner->cursor, step->path);
    if (!resolve_step(planner->plan, step, parent, planner->journal, err))
        return error_prefix(err, "%s", step->path);
    if (!step_acts(step))
        return true;
    planner->plan->acting++;
    edits_writer_add(planner->journal, step->path, &step->yours, &step->result);
    if (step->result.kind == FILE_NONE)
        json_object_set_new(planner->deleted, key_of(&step->found).text, json_true());
    return true;
}

static void start_steps(struct plan *plan) {
    const struct apply_record *reversed = plan->reversed;
    bool reverse = plan->kind == PLAN_REVERSE;
    for (size_t i = 0; i < plan->count; i++) {
        const struct edit *edit = &plan->edits->changes[i];
        plan->steps[i] = (struct step){
            .path = edit->path,
            .base = reverse ? &edit->after : &edit->before,
            .wanted = reverse ? &edit->before : &edit->after,
        };
        if (reversed && i < reversed->found_count) {
            plan->steps[i].mode = reversed->found[i].mode;
            plan->steps[i].depth_kept = reversed->found[i].depth;
        }
    }
}

bool plan_make(const struct dir *top, const struct edits *edits, enum plan_kind kind,
               const struct apply_record *reversed, const char *journal_path, struct plan *out,
               struct error *err) {
    *out = (struct plan){.edits = edits,
                         .kind = kind,
                         .reversed = reversed,
                         .journal_path = text_copy(journal_path)};
    out->count = edits->change_count;
    out->steps = memory_resize(NULL, out->count + 1, sizeof *out->steps);
    start_steps(out);

    AUTO_EDITS_WRITER struct edits_writer *journal = NULL;
    AUTO_CURSOR struct cursor *cursor = cursor_new(top);
    AUTO_JSON json_t *deleted = json_object();
    if (!edits_writer_open(journal_path, &journal, err))
        return false;
    edits_writer_reserve(journal, out->count);
    struct planner planner = {out, cursor, journal, deleted};
    /* Deletions come first, since they make room for the rest. */
    for (int deletions = 1; deletions >= 0; deletions--)
        for (struct step *step = out->steps; step < out->steps + out->count; step++)
            if ((step->wanted->kind == FILE_NONE) == deletions && !plan_step(&planner, step, err))
                return false;
    return edits_writer_finish(journal, err);
}

void plan_free(struct plan *plan) {
    for (size_t i = 0; i < plan->count; i++)
        free(plan->steps[i].note);
    free(plan->steps);
    free(plan->journal_path);
    *plan = (struct plan){0};
}

void step_note_lost(struct step *step, const char *whose, const struct string_list *lost) {
    if (lost->count == 0)
        return;
    AUTO_FREE char *earlier = STEAL(step->note);
    AUTO_FREE char *listed = string_list_join(lost, ", ");
    step->note = text_format("%s%scould not keep %s %s", earlier ? earlier : "",
                             earlier ? "; " : "", whose, listed);
}

void plan_record(const struct plan *plan, struct apply_record *out) {
    apply_record_clear(out);
    out->journal = text_copy(path_name(plan->journal_path));
    out->found = memory_resize(NULL, plan->acting + 1, sizeof *out->found);
    for (const struct step *step = plan->steps; step < plan->steps + plan->count; step++)
        if (step_acts(step))
            out->found[out->found_count++] =
                (struct found_path){.mode = step->found.kind == FILE_REGULAR ? step->found.mode : 0,
                                    .depth = step->depth_found};
}
