#include "client/git/tree_filter.h"

#include "base/file.h"
#include "base/text.h"
#include "client/select/secret_files.h"
#include "transfer/tree/entry_path.h"

#include <string.h>

enum { ID_BYTES = 20, TYPE_BITS = 0170000, TYPE_FILE = 0100000 };

struct tree_entry {
    long mode;
    const char *name;
    git_oid oid;
};

/* An entry is its mode in octal, a space, its name, a NUL and its object's name. */
static bool read_entry(const struct buffer *tree, size_t *at, struct tree_entry *out,
                       struct error *err) {
    const char *start = tree->data + *at;
    const char *space = strchr(start, ' ');
    size_t length = strlen(start) + 1;
    if (!space || *at + length + ID_BYTES > tree->size)
        return error_set(err, ERROR_CORRUPT_STATE, "a tree is damaged; see `git fsck`");
    *out = (struct tree_entry){.mode = strtol(start, NULL, 8) & TYPE_BITS, .name = space + 1};
    git_oid_fromraw(&out->oid, (const unsigned char *)start + length);
    *at += length + ID_BYTES;
    return true;
}

static void leave_out(struct tree_filter *filter, const char *path, git_oid *oid) {
    json_object_set_new_nocheck(filter->left_out, path, json_null());
    *oid = (git_oid){0};
}

static bool filter_blob(struct tree_filter *filter, const char *path, git_oid *oid,
                        struct error *err) {
    AUTO_BUFFER struct buffer text = {0};
    if (!object_store_read(filter->store, oid, GIT_OBJECT_BLOB, &text, err))
        return false;
    if (secret_by_text(path_name(path), &text))
        leave_out(filter, path, oid);
    return true;
}

typedef bool object_filter(struct tree_filter *filter, const char *path, git_oid *oid,
                           struct error *err);

static bool filter_once(struct tree_filter *filter, object_filter *apply, const char *path,
                        git_oid *oid, struct error *err) {
    AUTO_FREE char *key = text_format("%s%s", object_id_of(oid).text, path);
    if (object_id_read(json_get_text(filter->done, key), oid))
        return true;
    if (!apply(filter, path, oid, err))
        return false;
    json_object_set_new_nocheck(filter->done, key, json_string(object_id_of(oid).text));
    return true;
}

static object_filter filter_folder;

static bool filter_entry(struct tree_filter *filter, const char *folder, struct tree_entry *entry,
                         struct error *err) {
    AUTO_FREE char *path = path_join(folder, entry->name);
    enum file_kind kind = entry->mode == TYPE_FILE           ? FILE_REGULAR
                          : entry->mode == GIT_FILEMODE_LINK ? FILE_LINK
                                                             : FILE_FOLDER;
    enum home_verdict verdict = HOME_STAYS;
    if (strlen(path) <= ENTRY_PATH_MOST &&
        !home_rules_judge(filter->rules, path, kind, &verdict, err))
        return false;
    if (verdict == HOME_STAYS)
        leave_out(filter, path, &entry->oid);
    else if (verdict == HOME_DEPENDS)
        return filter_once(filter, filter_blob, path, &entry->oid, err);
    else if (entry->mode == GIT_FILEMODE_TREE)
        return filter_once(filter, filter_folder, path, &entry->oid, err);
    return true;
}

static bool filter_folder(struct tree_filter *filter, const char *path, git_oid *oid,
                          struct error *err) {
    AUTO_BUFFER struct buffer tree = {0};
    AUTO_BUFFER struct buffer kept = {0};
    if (!object_store_read(filter->store, oid, GIT_OBJECT_TREE, &tree, err))
        return false;
    for (size_t at = 0; at < tree.size;) {
        const char *start = tree.data + at;
        struct tree_entry entry;
        if (!read_entry(&tree, &at, &entry, err) || !filter_entry(filter, path, &entry, err))
            return false;
        if (git_oid_is_zero(&entry.oid))
            continue;
        buffer_add(&kept, start, strlen(start) + 1);
        buffer_add(&kept, entry.oid.id, ID_BYTES);
    }
    if (kept.size == tree.size && memcmp(buffer_text(&kept), buffer_text(&tree), kept.size) == 0)
        return true;
    *oid = (git_oid){0};
    return kept.size == 0 || object_store_write(filter->store, GIT_OBJECT_TREE, &kept, oid, err);
}

/* *oid becomes zero if there is no such folder. */
static bool descend(const struct object_store *store, const char *name, git_oid *oid,
                    struct error *err) {
    AUTO_BUFFER struct buffer tree = {0};
    if (!object_store_read(store, oid, GIT_OBJECT_TREE, &tree, err))
        return false;
    *oid = (git_oid){0};
    for (size_t at = 0; at < tree.size;) {
        struct tree_entry entry;
        if (!read_entry(&tree, &at, &entry, err))
            return false;
        if (entry.mode == GIT_FILEMODE_TREE && text_equal(entry.name, name))
            *oid = entry.oid;
    }
    return true;
}

bool tree_filter_apply(struct tree_filter *filter, const git_oid *tree, git_oid *out,
                       struct error *err) {
    if (!filter->done) {
        filter->done = json_object();
        filter->left_out = json_object();
    }
    *out = *tree;
    for (const char *part = filter->store->prefix; *part && !git_oid_is_zero(out);) {
        AUTO_FREE char *name = text_copy_part(part, strcspn(part, "/"));
        if (!descend(filter->store, name, out, err))
            return false;
        part += strlen(name);
        part += *part == '/';
    }
    return git_oid_is_zero(out) || filter_once(filter, filter_folder, "", out, err);
}

void tree_filter_free(struct tree_filter *filter) {
    json_decref(STEAL(filter->done));
    json_decref(STEAL(filter->left_out));
}
