/* client/apply/part.h: a part of some edits, by paths or by hunks, and the rest that it leaves. */
#pragma once

#include "client/project.h"

enum take { TAKE_NONE, TAKE_SOME, TAKE_ALL };

struct part_item {
    enum take take;
    /* For TAKE_SOME, the file halfway from its `before` to its `after`. */
    struct buffer text;
    bool executable;
};

struct part {
    /* Borrowed. */
    const struct edits *edits;
    /* One for each of their changes. */
    struct part_item *items;
    size_t count;
};

#define AUTO_PART AUTO(part_free)

struct part part_new(const struct edits *edits, enum take take);
void part_free(struct part *part);
/* Whether every edit is taken so. */
bool part_is_all(const struct part *part, enum take take);

/* Some edits need others: a folder and a file of one name can't both exist, and a new link needs
 * what it points to. This adds what the part needs, and tells the user. */
void part_complete(struct part *part, const struct project *project);
/* Fails, and names both, if an edit that is left needs one that is taken. */
MUST_CHECK bool part_check_rest(const struct part *part, const struct project *project,
                                struct error *err);

/* The edits of which it takes any, in a new array of `changes`; all else is borrowed. */
struct edits part_view(const struct part *part);
void part_view_free(struct edits *view);
#define AUTO_PART_VIEW AUTO(part_view_free)

enum part_side { PART_TAKEN, PART_REST };
/* Writes an edits file. The rest starts from what the part leaves, and keeps the omissions. */
MUST_CHECK bool part_write(const struct part *part, enum part_side side, const char *path,
                           struct error *err);
