/* client/apply/plan.h: works out what some edits mean for a folder as it is now. It changes
 * nothing there, and writes a journal: an edits file of each path as it is and as it will be. */
#pragma once

#include "client/apply/apply_record.h"
#include "client/file_version.h"

enum plan_kind {
    /* Merges where the user and the agent both changed a file. */
    PLAN_APPLY,
    /* The same, and resolves what conflicts it can in a way that drops nobody's work. */
    PLAN_MARKERS,
    /* Goes from each path's `after` to its `before`, and merges nothing. */
    PLAN_REVERSE,
};

enum step_outcome { STEP_NOTHING, STEP_TAKEN, STEP_MERGED, STEP_CONFLICT };

/* What happens to one path. */
struct step {
    const char *path;
    /* In the edits that were given. */
    const struct file_version *base;
    const struct file_version *wanted;
    /* What is there; FILE_NONE also where an earlier step takes it away. */
    struct file_stamp found;
    /* How many of the folders above it exist. */
    size_t depth_found;

    /* In the journal. */
    struct file_version yours;
    struct file_version result;
    /* Permission bits for the result; 0 leaves them to the umask. */
    uint32_t mode;
    /* How many of the folders above it stay even if they end up empty. */
    size_t depth_kept;
    /* The file is written over, since a copy could not take its attributes. Staging sets it. */
    bool in_place;

    enum step_outcome outcome;
    /* The cause of a conflict, also of one that PLAN_MARKERS has resolved; and what of the
     * file's attributes could not be kept. */
    char *note;
};

struct plan {
    const struct edits *edits;
    enum plan_kind kind;
    /* Borrowed; NULL unless the kind is PLAN_REVERSE. */
    const struct apply_record *reversed;
    /* One for each of the edits. */
    struct step *steps;
    size_t count;
    /* How many of them act. */
    size_t acting;
    char *journal_path;
};

#define AUTO_PLAN AUTO(plan_free)

/* The edits have passed guard_names. For PLAN_REVERSE they are the journal of `reversed`. */
MUST_CHECK bool plan_make(const struct dir *top, const struct edits *edits, enum plan_kind kind,
                          const struct apply_record *reversed, const char *journal_path,
                          struct plan *out, struct error *err);
void plan_free(struct plan *plan);
/* Replaces `out` with what it takes to reverse the plan. */
void plan_record(const struct plan *plan, struct apply_record *out);

/* Adds "could not keep WHOSE ..." to the step's note, unless `lost` is empty. */
void step_note_lost(struct step *step, const char *whose, const struct string_list *lost);

static inline bool step_acts(const struct step *step) {
    return step->outcome == STEP_TAKEN || step->outcome == STEP_MERGED;
}

static inline bool step_writes(const struct step *step) {
    return step_acts(step) && step->result.kind != FILE_NONE;
}

/* Takes ownership of `note`. */
static inline void step_conflict(struct step *step, char *note) {
    free(step->note);
    step->note = note;
    step->outcome = STEP_CONFLICT;
}
