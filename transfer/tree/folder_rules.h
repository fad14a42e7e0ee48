/* transfer/tree/folder_rules.h: what git ignores in one folder. The peer, for what it sends, and
 * the host, for what it returns, both ask here. That a tracked file is never ignored is theirs to
 * mind.
 */
#pragma once

#include "base/os/dir.h"
#include "transfer/tree/ignore.h"

#define GIT_RULES_FILE ".gitignore"

/* Zeroed, it is what holds above the top. */
struct folder_rules {
    struct ignore *chain;
    /* The folder is ignored or lies in one that is, so no rule can take a path in it back. */
    bool ignored;
    /* If so, the length of the path of the topmost such folder. */
    size_t ignored_length;
};

/* What the folder at `path` inherits. The caller releases the chain. */
struct folder_rules folder_rules_enter(const struct folder_rules *outer, const char *path);
/* A repository inherits nothing. Takes ownership of `excludes`, its rules from outside its tree. */
void folder_rules_start_repository(struct folder_rules *rules, struct ignore *excludes);
/* Puts an ignore file of the folder at `path` over the rules so far. */
void folder_rules_add(struct folder_rules *rules, const char *path, const char *text, size_t size);
/* The same for the folder's .gitignore, if git would read it. Fails if it is too large or can't be
 * read. */
MUST_CHECK bool folder_rules_read(struct folder_rules *rules, const struct dir *folder,
                                  const char *path, struct error *err);

/* For a path in the folder itself. */
bool folder_rules_ignore(const struct folder_rules *rules, const char *path, bool is_folder);
