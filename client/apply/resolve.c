#include "client/apply/resolve.h"

#include "base/file_system.h"
#include "base/text.h"
#include "transfer/edits/merge.h"

/* One step, with what deciding it takes. */
struct resolver {
    const struct plan *plan;
    struct step *step;
    const struct dir *parent;
    struct edits_writer *journal;
};

static bool take_wanted(const struct resolver *resolver, struct error *err) {
    struct step *step = resolver->step;
    step->outcome = STEP_TAKEN;
    return file_version_copy(resolver->plan->edits, step->wanted, resolver->journal, &step->result,
                             err);
}

static bool can_merge(const struct file_version *version) {
    return version->kind != FILE_LINK && version->size <= MERGE_MOST;
}

static bool cannot_merge(struct step *step, const char *why) {
    step_conflict(step, text_format("you both changed it, and %s", why));
    return true;
}

static bool merge(const struct resolver *resolver, struct error *err) {
    struct step *step = resolver->step;
    if (!can_merge(step->base) || !can_merge(step->wanted) || !can_merge(&step->yours))
        return cannot_merge(step, "a link or a very large file can't be merged");
    AUTO_BUFFER struct buffer base = {0};
    AUTO_BUFFER struct buffer yours = {0};
    AUTO_BUFFER struct buffer wanted = {0};
    AUTO_BUFFER struct buffer merged = {0};
    AUTO_CLOSE int fd = dir_open_file(resolver->parent, path_name(step->path));
    if (!file_read_fd(fd, "it", MERGE_MOST, &yours, err) ||
        !file_version_load(resolver->plan->edits, step->base, &base, err) ||
        !file_version_load(resolver->plan->edits, step->wanted, &wanted, err))
        return false;

    enum merge_outcome outcome = merge_text(&base, &yours, &wanted, &merged);
    bool both_added = step->base->kind == FILE_NONE;
    if (outcome == MERGE_NOT_TEXT)
        return cannot_merge(step, "a binary file can't be merged");
    if (resolver->plan->kind == PLAN_APPLY && (outcome == MERGE_MARKED || both_added)) {
        step_conflict(step, text_copy(both_added ? "you both added it, with different content"
                                                 : "you both changed the same lines"));
        return true;
    }
    if (outcome == MERGE_MARKED)
        step->note = text_copy("has conflict markers");
    struct span unread = {buffer_text(&merged), merged.size};
    struct reader bytes = reader_from_span(&unread);
    step->outcome = STEP_MERGED;
    step->result.kind = FILE_REGULAR;
    return edits_writer_store(resolver->journal, &bytes, &step->result, err);
}

/* With markers, whichever version still exists is the one that stays. */
static bool resolve_deletion_conflict(const struct resolver *resolver, struct error *err) {
    struct step *step = resolver->step;
    bool you_deleted = step->yours.kind == FILE_NONE;
    const char *cause = you_deleted ? "you deleted it, and the agent changed it"
                                    : "you changed it, and the agent deleted it";
    if (resolver->plan->kind == PLAN_APPLY) {
        step_conflict(step, text_copy(cause));
        return true;
    }
    step->note = text_format("%s; %s", cause, you_deleted ? "it is back" : "yours stays");
    return !you_deleted || take_wanted(resolver, err);
}

static bool is_other_name(void *wanted, const char *name, enum file_kind kind) {
    (void)kind;
    const char **missing = wanted;
    *missing = text_equal(*missing, name) ? NULL : *missing;
    return *missing != NULL;
}

/* Where case is ignored, a new "README" can seem to be there already, as "Readme". */
static bool is_there_by_another_name(const struct resolver *resolver) {
    const struct step *step = resolver->step;
    const char *missing = path_name(step->path);
    return resolver->plan->kind != PLAN_REVERSE && step->base->kind == FILE_NONE &&
           step->yours.kind != FILE_NONE && dir_list(resolver->parent, is_other_name, &missing) &&
           missing;
}

static bool resolve_bytes(const struct resolver *resolver, struct error *err) {
    struct step *step = resolver->step;
    if (is_there_by_another_name(resolver)) {
        step_conflict(step, text_copy("this file system takes it for another file that is here"));
    } else if (file_version_equal(&step->yours, step->wanted) ||
               file_version_equal(step->base, step->wanted)) {
        step->result = step->yours;
    } else if (file_version_equal(&step->yours, step->base)) {
        return take_wanted(resolver, err);
    } else if (resolver->plan->kind == PLAN_REVERSE) {
        step_conflict(step, text_format("it was %s after the apply",
                                        step->yours.kind == FILE_NONE   ? "deleted"
                                        : step->base->kind == FILE_NONE ? "made anew"
                                                                        : "changed"));
    } else if (step->yours.kind == FILE_NONE || step->wanted->kind == FILE_NONE) {
        return resolve_deletion_conflict(resolver, err);
    } else {
        return merge(resolver, err);
    }
    return true;
}

/* A file keeps its permissions. Only a change of the executable bit is taken from the edit. */
static void resolve_mode(struct step *step) {
    bool has_file = step->yours.kind == FILE_REGULAR;
    bool bit_changes = step->base->executable != step->wanted->executable;
    step->result.executable =
        has_file && !bit_changes ? step->yours.executable : step->wanted->executable;
    if (!has_file)
        return;
    uint32_t mode = step->found.mode & 0777;
    if (step->result.executable == step->yours.executable || !file_modes_are_kept()) {
        step->mode = mode;
        return;
    }
    if (step->mode == 0)
        step->mode = step->result.executable ? mode | 0100 | (mode & 0044) >> 2 : mode & 0666;
    if (step->outcome == STEP_NOTHING)
        step->outcome = STEP_TAKEN;
}

bool resolve_step(const struct plan *plan, struct step *step, const struct dir *parent,
                  struct edits_writer *journal, struct error *err) {
    const struct resolver resolver = {plan, step, parent, journal};
    bool has_content = step->found.kind == FILE_REGULAR || step->found.kind == FILE_LINK;
    if (has_content && !file_version_store_from(parent, path_name(step->path), &step->found,
                                                journal, &step->yours, err))
        return false;
    if (!resolve_bytes(&resolver, err))
        return false;
    if (step->outcome != STEP_CONFLICT && step->result.kind == FILE_REGULAR)
        resolve_mode(step);
    return true;
}
