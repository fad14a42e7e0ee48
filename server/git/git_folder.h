/* server/git/git_folder.h: what a workspace's folder keeps for git, beside its tree. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define GIT_FOLDER "git"
/* Between turns the project's .git lies here, where no scan of the tree meets it. An agent wrote
 * it, so no link in it may be followed. */
#define GIT_REPOSITORY GIT_FOLDER "/repository"
/* These two hold files named 1, 2 and so on: the parts of history as the peer sent them, and the
 * edits files of the turns that it has not applied. */
#define GIT_HISTORY GIT_FOLDER "/history"
#define GIT_UNAPPLIED GIT_FOLDER "/unapplied"

char *git_folder_file(const char *workspace, const char *list, int64_t number);
/* `bytes`, of all its files, may be NULL. */
int64_t git_folder_count(const char *workspace, const char *list, uint64_t *bytes);
void git_folder_discard(const char *workspace, const char *name);
/* What all of it takes on disk. A repository that can't be measured is removed. */
uint64_t git_folder_measure(const char *workspace);
