/* transfer/tree/walk.h: visits all that is in a tree, on all cores, and follows no link. */
#pragma once

#include "base/error.h"
#include "base/os/dir.h"

/* Valid during the call that it is passed to. */
struct walk_entry {
    /* From the top, such as "src/main.c". */
    const char *path;
    const char *name;
    const struct dir *parent;
    struct file_stamp stamp;
    /* What the `enter` hook gave for `parent`. */
    const void *scope;
};

/* WALK_PRUNE stays out of a folder. WALK_FAIL ends the walk with the error that was set. */
enum walk_step { WALK_ON, WALK_PRUNE, WALK_FAIL };

/* The hooks are called from several threads at once, in no order but a folder before its content.
 */
struct walk_hooks {
    enum walk_step (*visit)(void *context, const struct walk_entry *entry, struct error *err);
    /* Optional. Called for every folder before its content, with what it gave for the folder
     * above, or NULL at the top. What it gives stays the caller's. */
    const void *(*enter)(void *context, const struct dir *folder, const char *path,
                         const void *outer);
    /* Optional. Called after `enter`. If it is true the folder is not listed, and the walk goes on
     * only into the folders directly in it whose paths it has added. */
    bool (*recall)(void *context, const char *path, const void *scope,
                   struct string_list *subfolders);
    void *context;
};

/* What vanishes meanwhile is passed over. A folder that can't be read fails the walk, by name. */
MUST_CHECK bool walk_tree(const struct dir *top, const struct walk_hooks *hooks, struct error *err);
