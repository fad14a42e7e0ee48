/* tests/unit/two_trees.h: a peer's folder and a host's workspace, joined without a network. */
#pragma once

#include "tests/unit/unit.h"

#include "transfer/archive/bundle.h"
#include "transfer/edits/edits.h"
#include "transfer/workspace/workspace_internal.h"

enum { SERVER_ID = 1 };

struct two_trees {
    char *scratch;
    char *peer;
    char *host;
    char *edits_path;
    struct workspace *workspace;
    struct limits limits;
    struct string_list secret_paths;
    struct error err;
    /* Of the last collect, such as "added a, omitted b". */
    struct buffer summary;
};

int two_trees_setup(void **state);
int two_trees_teardown(void **state);
#define two_trees_test(name)                                                                       \
    cmocka_unit_test_setup_teardown(name, two_trees_setup, two_trees_teardown)

/* Makes missing folders, and writes in place. */
void tree_write(const char *top, const char *path, const char *text);
bool tree_holds(const char *top, const char *path, const char *text);
bool tree_has(const char *top, const char *path);

/* Lists of paths are separated by spaces. Failures are in `err`. */
bool two_trees_upload(struct two_trees *trees, const char *paths);
bool two_trees_send_delta(struct two_trees *trees, const char *deletions, const char *paths);
bool two_trees_take(struct two_trees *trees, const struct buffer *archive);
/* Returns the summary. */
const char *two_trees_collect(struct two_trees *trees);
void two_trees_save_and_reopen(struct two_trees *trees);
