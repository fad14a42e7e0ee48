#include "client/git/commits_file.h"

#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "transfer/git_formats.h"
#include "transfer/slice.h"

#define FOLDER "git/commits"
#define DISCARDED_ENDING ".discarded"

enum { MOST_LINE_BYTES = 80, ID_DIGITS = 40, MODE_DIGITS = 6, MOST_DISCARDED_BYTES = 256 * MB };

char *commits_file_path(const struct project *project, const char *run_id) {
    return text_format("%s/" FOLDER "/%s", project->folder, run_id);
}

bool commits_file_make_room(const struct project *project, struct error *err) {
    AUTO_FREE char *folder = path_join(project->folder, FOLDER);
    AUTO_STRINGS struct string_list ids = {0};
    if (!folder_make(folder, err) || !folder_list(folder, &ids, err))
        return false;
    for (size_t i = 0; i < ids.count; i++) {
        AUTO_FREE char *path = path_join(folder, ids.items[i]);
        AUTO_FREE char *id = text_copy_part(ids.items[i], strcspn(ids.items[i], "."));
        const struct run_record *run = history_with_id(&project->history, id);
        if (!run || run->expired)
            os_remove_file(path);
    }
    return true;
}

/* Each path ends in a zero byte. */
static bool read_discarded(const char *path, struct buffer *out, struct error *err) {
    return !file_exists(path) || file_read(path, MOST_DISCARDED_BYTES, out, err);
}

bool commits_file_note_discarded(const struct project *project, const char *run_id,
                                 const struct edits *edits, struct error *err) {
    AUTO_FREE char *commits = commits_file_path(project, run_id);
    AUTO_FREE char *path = text_format("%s" DISCARDED_ENDING, commits);
    AUTO_BUFFER struct buffer paths = {0};
    if (!file_exists(commits))
        return true;
    if (!read_discarded(path, &paths, err))
        return false;
    for (size_t i = 0; i < edits->change_count; i++)
        buffer_add(&paths, edits->changes[i].path, strlen(edits->changes[i].path) + 1);
    return file_replace(path, paths.data, paths.size, SURVIVE_CRASH, err);
}

bool commits_file_list_discarded(const struct project *project, const char *run_id,
                                 struct string_list *out, struct error *err) {
    AUTO_FREE char *commits = commits_file_path(project, run_id);
    AUTO_FREE char *path = text_format("%s" DISCARDED_ENDING, commits);
    AUTO_BUFFER struct buffer paths = {0};
    if (!read_discarded(path, &paths, err))
        return false;
    const char *text = buffer_text(&paths);
    for (size_t at = 0; at < paths.size; at += strlen(text + at) + 1)
        string_list_add(out, text + at);
    return true;
}

static bool damaged(struct error *err) {
    return error_set(err, ERROR_CORRUPT_STATE, "the commits that the host sent are damaged");
}

static bool skip(struct slice *rest, uint64_t size) {
    if (size > rest->size)
        return false;
    rest->offset += size;
    rest->size -= size;
    return true;
}

static bool read_line(struct slice *rest, char line[MOST_LINE_BYTES + 1]) {
    size_t got = 0;
    if (!os_read_at(rest->fd, line, MOST_LINE_BYTES, rest->offset, &got))
        return false;
    line[got] = '\0';
    const char *end = strchr(line, '\n');
    return end && skip(rest, (uint64_t)(end + 1 - line));
}

/* Its name is worked out from its bytes, and the host's word for it is not taken. */
static bool read_object(struct slice *rest, git_object_t *type, struct buffer *out,
                        struct error *err) {
    char line[MOST_LINE_BYTES + 1];
    git_oid claimed;
    if (!read_line(rest, line) || !object_id_read(line, &claimed))
        return damaged(err);
    const char *kind = line + ID_DIGITS;
    *type = text_starts_with(kind, " commit ") ? GIT_OBJECT_COMMIT : GIT_OBJECT_BLOB;
    if (*type == GIT_OBJECT_BLOB && !text_starts_with(kind, " blob "))
        return damaged(err);
    struct slice bytes = {rest->fd, rest->offset, strtoull(strchr(kind + 1, ' '), NULL, 10)};
    if (!skip(rest, bytes.size) || !skip(rest, 1))
        return damaged(err);
    if (bytes.size > 2000 * MB)
        return error_set(err, ERROR_TOO_LARGE, "a file in the agent's commits is over 2 GB");
    return slice_load(bytes, out, err);
}

/* Each change is ":MODE MODE BLOB BLOB S", a NUL, the path and a NUL. */
static bool read_changes(struct agent_commit *commit, const json_t *blobs, struct error *err) {
    enum { BLOBS_AT = 1 + 2 * (MODE_DIGITS + 1), HEAD_BYTES = BLOBS_AT + 2 * (ID_DIGITS + 1) + 2 };
    const struct buffer *listing = &commit->listing;
    for (size_t at = 0, capacity = 0; at < listing->size;) {
        const char *head = listing->data + at;
        if (strlen(head) != HEAD_BYTES - 1 || at + HEAD_BYTES >= listing->size)
            return damaged(err);
        struct commit_change change = {.path = head + HEAD_BYTES};
        for (size_t side = 0; side < 2; side++) {
            uint32_t mode = (uint32_t)strtoul(head + 1 + side * (MODE_DIGITS + 1), NULL, 8);
            bool is_blob = mode == GIT_FILEMODE_BLOB || mode == GIT_FILEMODE_BLOB_EXECUTABLE ||
                           mode == GIT_FILEMODE_LINK;
            git_oid *blob = &change.blobs[side];
            if (!object_id_read(head + BLOBS_AT + side * (ID_DIGITS + 1), blob) ||
                (is_blob ? !json_object_get(blobs, object_id_of(blob).text)
                         : mode != 0 && mode != GIT_FILEMODE_COMMIT))
                return damaged(err);
            change.modes[side] = mode;
        }
        commit->changes =
            memory_make_room(commit->changes, commit->count, &capacity, sizeof change);
        commit->changes[commit->count++] = change;
        at += HEAD_BYTES + strlen(change.path) + 1;
    }
    return true;
}

static bool add_commit(struct slice *rest, struct buffer *text, struct agent_commits *out,
                       struct error *err) {
    out->items = memory_make_room(out->items, out->count, &out->capacity, sizeof *out->items);
    struct agent_commit *commit = &out->items[out->count++];
    *commit = (struct agent_commit){.text = *text};
    *text = (struct buffer){0};
    git_oid oid;
    git_object_t type = GIT_OBJECT_INVALID;
    if (!object_store_check(
            git_odb_hash(&oid, buffer_text(&commit->text), commit->text.size, GIT_OBJECT_COMMIT),
            err) ||
        !read_object(rest, &type, &commit->listing, err))
        return false;
    commit->name = object_id_of(&oid);
    return type == GIT_OBJECT_BLOB || damaged(err);
}

static bool add_blob(const struct object_store *store, const struct buffer *bytes, json_t *blobs,
                     struct error *err) {
    git_oid oid;
    if (!object_store_write(store, GIT_OBJECT_BLOB, bytes, &oid, err))
        return false;
    json_object_set_new(blobs, object_id_of(&oid).text, json_null());
    return true;
}

bool commits_file_read(const char *path, const struct object_store *store,
                       struct agent_commits *out, struct error *err) {
    AUTO_CLOSE int fd = os_open(path, OPEN_READ);
    AUTO_JSON json_t *blobs = json_object();
    struct file_stamp file;
    if (fd < 0 || !os_stat_fd(fd, &file))
        return error_system(err, "cannot read %s", path);
    struct slice rest = {fd, 0, file.size};
    char count[MOST_LINE_BYTES + 1];
    if (!git_format_check(&rest, COMMITS_FILE_NAME, "the file of the agent's commits", err))
        return false;
    if (!read_line(&rest, count))
        return damaged(err);
    while (rest.size > 0) {
        AUTO_BUFFER struct buffer bytes = {0};
        git_object_t type = GIT_OBJECT_INVALID;
        if (!read_object(&rest, &type, &bytes, err) ||
            !(type == GIT_OBJECT_COMMIT ? add_commit(&rest, &bytes, out, err)
                                        : add_blob(store, &bytes, blobs, err)))
            return false;
    }
    for (size_t i = 0; i < out->count; i++)
        if (!read_changes(&out->items[i], blobs, err))
            return false;
    return (out->count > 0 && strtoull(count, NULL, 10) == out->count) || damaged(err);
}

void agent_commits_free(struct agent_commits *commits) {
    for (size_t i = 0; i < commits->count; i++) {
        buffer_free(&commits->items[i].text);
        buffer_free(&commits->items[i].listing);
        free(commits->items[i].changes);
    }
    free(commits->items);
}
