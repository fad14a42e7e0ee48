#include "client/git/replay.h"

#include "base/file.h"
#include "base/text.h"
#include "base/utf8.h"
#include "transfer/edits/merge.h"

#include <string.h>

enum { BEFORE, AFTER };

static bool conflict(const char *path, struct error *err) {
    AUTO_FREE char *printable = utf8_printable(path, UTF8_ONE_LINE);
    return error_set(err, ERROR_CONFLICT,
                     "nothing was applied: the agent's commit of %.200s does not fit what you have "
                     "committed there; commit your own changes to it first, or take the edits "
                     "with `guestroom apply`",
                     printable);
}

static bool is_version(const git_index_entry *entry, const struct commit_change *change, int side) {
    return entry ? change->modes[side] != 0 && git_oid_equal(&entry->id, &change->blobs[side])
                 : change->modes[side] == 0;
}

static bool is_plain_file(uint32_t mode) {
    return mode == GIT_FILEMODE_BLOB || mode == GIT_FILEMODE_BLOB_EXECUTABLE;
}

static bool merge(const struct object_store *store, const struct commit_change *change,
                  const git_index_entry *yours, git_oid *out, struct error *err) {
    AUTO_BUFFER struct buffer base = {0};
    AUTO_BUFFER struct buffer own = {0};
    AUTO_BUFFER struct buffer agents = {0};
    AUTO_BUFFER struct buffer merged = {0};
    if (!yours || !is_plain_file(yours->mode) || !is_plain_file(change->modes[BEFORE]) ||
        !is_plain_file(change->modes[AFTER]))
        return conflict(change->path, err);
    if (!object_store_read(store, &change->blobs[BEFORE], GIT_OBJECT_BLOB, &base, err) ||
        !object_store_read(store, &yours->id, GIT_OBJECT_BLOB, &own, err) ||
        !object_store_read(store, &change->blobs[AFTER], GIT_OBJECT_BLOB, &agents, err))
        return false;
    return merge_text(&base, &own, &agents, &merged) == MERGE_CLEAN
               ? object_store_write(store, GIT_OBJECT_BLOB, &merged, out, err)
               : conflict(change->path, err);
}

/* libgit2 would drop a folder that is in the way, or a file where one is needed. */
static bool has_room(git_index *index, const char *path) {
    AUTO_FREE char *folder = text_format("%s/", path);
    for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        AUTO_FREE char *above = text_copy_part(path, (size_t)(end - path));
        if (git_index_get_bypath(index, above, 0))
            return false;
    }
    return git_index_find_prefix(NULL, index, folder) != 0;
}

static bool replay_change(const struct object_store *store, const struct commit_change *change,
                          git_index *index, struct error *err) {
    AUTO_FREE char *path = path_join(store->prefix, change->path);
    const git_index_entry *yours = git_index_get_bypath(index, path, 0);
    git_index_entry entry = {
        .path = path, .mode = change->modes[AFTER], .id = change->blobs[AFTER]};
    if (!is_version(yours, change, BEFORE) && !is_version(yours, change, AFTER) &&
        !merge(store, change, yours, &entry.id, err))
        return false;
    if (entry.mode == 0)
        return !yours || object_store_check(git_index_remove(index, path, 0), err);
    if (yours && change->modes[BEFORE] == change->modes[AFTER])
        entry.mode = yours->mode;
    return has_room(index, path) ? object_store_check(git_index_add(index, &entry), err)
                                 : conflict(change->path, err);
}

bool replay_changes(const struct object_store *store, const struct agent_commit *commit,
                    git_index *index, struct error *err) {
    /* Deletions go first, since they may make room. */
    for (int deleting = 1; deleting >= 0; deleting--)
        for (size_t i = 0; i < commit->count; i++)
            if ((commit->changes[i].modes[AFTER] == 0) == deleting &&
                !replay_change(store, &commit->changes[i], index, err))
                return false;
    return true;
}
