/* client/apply/hunks.h: the hunks of one text file, which can be split, rewritten and taken one by
 * one. libgit2 finds them, but applies a patch only to a repository. */
#pragma once

#include "base/cleanup.h"
#include "base/stream.h"

struct hunk_line {
    /* ' ', '-' or '+' */
    char origin;
    /* With its newline, if it has one. */
    struct span text;
};

enum hunk_answer { HUNK_UNDECIDED, HUNK_TAKEN, HUNK_LEFT };

struct hunk {
    /* How many lines come before it, in the old text and in the new. */
    size_t old_start;
    size_t new_start;
    /* What follows the second "@@", such as a function's name. */
    struct span heading;
    struct hunk_line *lines;
    size_t count;
    size_t capacity;
    enum hunk_answer answer;
    /* What the lines point into, once it is rewritten. */
    char *rewritten;
};

struct hunks {
    struct hunk *items;
    size_t count;
    size_t capacity;
};

#define AUTO_HUNKS AUTO(hunks_free)

/* Adds the hunks of patch_hunks_of, which point into `patch`. */
void hunks_read(const char *patch, struct hunks *out);
/* Adds an undecided hunk with no lines, which changes no text. */
void hunks_add_empty(struct hunks *hunks);
void hunks_free(struct hunks *hunks);

/* Adds the hunk as a patch has it. */
void hunk_write(const struct hunk *hunk, struct buffer *out);
/* How many runs of changed lines it has; 1 once it is rewritten. */
size_t hunk_piece_count(const struct hunk *hunk);
/* Puts a hunk for each of several in its place. Neighbours share the lines between them. */
void hunks_split(struct hunks *hunks, size_t index);
/* Takes the text of hunk_write as a person has changed it; lines that start with '#' are comments.
 * It fails, with the hunk unchanged, unless the old lines are still the same. */
MUST_CHECK bool hunk_rewrite(struct hunk *hunk, const char *text, struct error *err);

/* Adds the old text with the hunks that are HUNK_TAKEN. */
void hunks_apply(const struct hunks *hunks, const char *old_text, struct buffer *out);
