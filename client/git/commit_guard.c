#include "client/git/commit_guard.h"

#include "base/text.h"
#include "base/utf8.h"
#include "client/apply/guard.h"
#include "client/apply/hazards.h"
#include "transfer/edits/edits_writer.h"

#include <string.h>

static bool refuse(const char *path, const char *reason, struct error *err) {
    AUTO_FREE char *printable = utf8_printable(path, UTF8_ONE_LINE);
    return error_set(err, ERROR_UNSAFE_PATH, "nothing was applied: %.300s %s", printable, reason);
}

static bool add_change(const struct object_store *store, const struct commit_change *change,
                       struct edits_writer *writer, struct error *err) {
    struct file_version versions[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        uint32_t mode = change->modes[side];
        AUTO_BUFFER struct buffer bytes = {0};
        if (mode == GIT_FILEMODE_COMMIT)
            return refuse(change->path, "is a submodule, whose commits do not come back", err);
        if (mode == 0)
            continue;
        if (!object_store_read(store, &change->blobs[side], GIT_OBJECT_BLOB, &bytes, err))
            return false;
        versions[side].kind = mode == GIT_FILEMODE_LINK ? FILE_LINK : FILE_REGULAR;
        versions[side].executable = mode == GIT_FILEMODE_BLOB_EXECUTABLE;
        struct span span = {buffer_text(&bytes), bytes.size};
        struct reader from = reader_from_span(&span);
        if (!edits_writer_store(writer, &from, &versions[side], err))
            return false;
    }
    edits_writer_add(writer, change->path, &versions[0], &versions[1]);
    return true;
}

static bool make_edits(const struct object_store *store, const struct agent_commit *commit,
                       struct edits **out, struct error *err) {
    AUTO_FREE char *path = path_join(store->folder, "edits");
    AUTO_EDITS_WRITER struct edits_writer *writer = NULL;
    if (!edits_writer_open(path, &writer, err))
        return false;
    for (size_t i = 0; i < commit->count; i++)
        if (!add_change(store, &commit->changes[i], writer, err))
            return false;
    return edits_writer_finish(writer, err) && edits_open(path, out, err);
}

/* What is only on disk counts too: git overwrites an ignored file when it switches branches. */
static bool guard_kept(const struct object_store *store, struct home_rules *rules, const char *path,
                       git_index *index, struct error *err) {
    AUTO_FREE char *long_path = path_join(store->prefix, path);
    bool stays = false;
    for (const char *end = path;; end++) {
        end += strcspn(end, "/");
        AUTO_FREE char *part = text_copy_part(path, (size_t)(end - path));
        enum file_kind now = home_rules_kind_now(rules, part);
        enum file_kind kind = now != FILE_NONE ? now : *end ? FILE_FOLDER : FILE_REGULAR;
        enum home_verdict verdict = HOME_STAYS;
        if (!home_rules_judge(rules, part, kind, &verdict, err))
            return false;
        stays = stays || verdict == HOME_STAYS;
        bool is_replaced = *end ? now != FILE_NONE && now != FILE_FOLDER
                                : now != FILE_NONE || git_index_get_bypath(index, long_path, 0);
        if (stays && is_replaced)
            return refuse(path, "would replace or delete a file that stays home", err);
        if (!*end)
            return true;
    }
}

static void add_hazards(const struct edits *edits, struct path_list *all) {
    AUTO_PATHS struct path_list found = hazards_list(edits);
    for (size_t i = 0; i < found.count; i++) {
        bool is_known = false;
        for (size_t j = 0; j < all->count; j++)
            is_known = is_known || text_equal(all->items[j].path, found.items[i].path);
        if (!is_known)
            path_list_add(all, found.items[i].path, found.items[i].note);
    }
}

bool commit_guard(const struct project *project, const struct object_store *store,
                  struct home_rules *rules, const struct agent_commit *commit, git_index *index,
                  struct path_list *hazards, struct error *err) {
    AUTO_EDITS struct edits *edits = NULL;
    if (!make_edits(store, commit, &edits, err) || !guard_names(project, edits, err))
        return false;
    for (size_t i = 0; i < commit->count; i++)
        if (!guard_kept(store, rules, commit->changes[i].path, index, err))
            return false;
    add_hazards(edits, hazards);
    return true;
}
