/* client/git/commits_file.h: the agent's commits as a host returns them, and where they are kept.
 *
 * The file is the line "guestroom-commits 1", a line with their number, and then objects as `git
 * cat-file --batch` prints them. Each commit, after its parents, is followed by a blob with what
 * `git diff-tree -r -z` says of it and its first parent, and by the files that this names. */
#pragma once

#include "client/git/object_store.h"

/* It may be missing. */
char *commits_file_path(const struct project *project, const char *run_id);
/* Makes the folder, and removes the files of runs that the project has forgotten. */
MUST_CHECK bool commits_file_make_room(const struct project *project, struct error *err);

/* Notes that the user discarded these edits by path, if the run has commits that may hold them. */
MUST_CHECK bool commits_file_note_discarded(const struct project *project, const char *run_id,
                                            const struct edits *edits, struct error *err);
/* Adds the paths that were noted so. */
MUST_CHECK bool commits_file_list_discarded(const struct project *project, const char *run_id,
                                            struct string_list *out, struct error *err);

struct commit_change {
    const char *path;
    /* Before and after; a mode is 0 where there is no file. */
    uint32_t modes[2];
    git_oid blobs[2];
};

struct agent_commit {
    /* As the host calls it. */
    struct object_id name;
    struct buffer text;
    struct buffer listing;
    struct commit_change *changes;
    size_t count;
};

struct agent_commits {
    struct agent_commit *items;
    size_t count;
    size_t capacity;
};

/* Checks the form, so it is safe on anything that a host sends, and writes the files to the store.
 * Every blob that a change names came in the file. It does not judge paths. */
MUST_CHECK bool commits_file_read(const char *path, const struct object_store *store,
                                  struct agent_commits *out, struct error *err);
void agent_commits_free(struct agent_commits *commits);
