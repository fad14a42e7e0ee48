#include "agents/turn/hooks.h"

#include "agents/turn/inside.h"
#include "agents/turn/login_file.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

#include <errno.h>

enum { LARGEST_SETTINGS = 256 * KB };

static enum file_kind kind_of(const struct dir *dir, const char *name) {
    struct file_stamp stamp;
    return dir_stat(dir, name, &stamp) ? stamp.kind : FILE_NONE;
}

/* An agent may have locked a folder. No result holds a folder's mode, so unlocking changes none. */
static bool unlock(const struct dir *dir, const char *name) {
    struct file_stamp stamp;
    return dir_stat(dir, name, &stamp) &&
           (stamp.kind != FILE_FOLDER || (stamp.mode & 0700) == 0700 ||
            dir_set_mode(dir, name, stamp.mode | 0700));
}

static struct dir *open_project(const struct hooks *hooks) {
    struct file_stamp stamp;
    if (os_stat(hooks->project, &stamp) && (stamp.mode & 0700) != 0700 &&
        !os_set_mode(hooks->project, stamp.mode | 0700))
        return NULL;
    return dir_open(hooks->project);
}

static bool enter(struct dir **dir, const char *name) {
    AUTO_DIR struct dir *parent = *dir;
    *dir = unlock(parent, name) ? dir_open_child(parent, name) : NULL;
    return *dir != NULL;
}

static bool move_aside(struct hooks *hooks, const struct dir *dir, const char *path,
                       struct error *err) {
    if (!folder_make(hooks->aside, err))
        return false;
    AUTO_DIR struct dir *aside = dir_open(hooks->aside);
    AUTO_FREE char *slot = text_format("%zu", hooks->hidden.count);
    if (!aside || !unlock(dir, path_name(path)) || !dir_rename(dir, path_name(path), aside, slot))
        return error_system(err, "cannot hide %s from the agent", path);
    string_list_add(&hooks->hidden, path);
    return true;
}

bool hooks_hide(struct hooks *hooks, const char *path, struct error *err) {
    AUTO_DIR struct dir *dir = open_project(hooks);
    for (const char *end = path; dir; end++) {
        end += strcspn(end, "/");
        AUTO_FREE char *so_far = text_copy_part(path, (size_t)(end - path));
        enum file_kind kind = kind_of(dir, path_name(so_far));
        if (kind == FILE_NONE)
            return errno == ENOENT || error_system(err, "cannot look for %s", path);
        if (*end == '\0' || kind == FILE_LINK)
            return move_aside(hooks, dir, so_far, err);
        if (kind != FILE_FOLDER)
            return true;
        if (!enter(&dir, path_name(so_far)))
            break;
    }
    return error_system(err, "cannot look for %s", path);
}

/* NULL for anything but a plain file that holds a JSON object. */
static json_t *read_settings(const struct hooks *hooks, const char *path) {
    AUTO_BUFFER struct buffer text = {0};
    json_t *settings = NULL;
    struct error ignored;
    bool read = inside_read(hooks->project, path, LARGEST_SETTINGS, &text) &&
                text.size < LARGEST_SETTINGS &&
                json_parse_request(buffer_text(&text), text.size, path, &settings, &ignored);
    return read ? settings : NULL;
}

static bool replace_settings(struct hooks *hooks, const char *path, const json_t *whole,
                             const json_t *kept, struct error *err) {
    if (json_equal(kept, whole))
        return true;
    if (!hooks_hide(hooks, path, err))
        return false;
    if (json_object_size(kept) == 0)
        return true;
    AUTO_FREE char *copy = json_to_text(kept);
    if (!hooks->copies)
        hooks->copies = json_object();
    json_object_set_new(hooks->copies, path, json_text(copy));
    return inside_write(hooks->project, path, copy, strlen(copy), err);
}

bool hooks_keep_parts(struct hooks *hooks, const char *path, const struct string_list *parts,
                      struct error *err) {
    AUTO_JSON json_t *whole = parts->count > 0 ? read_settings(hooks, path) : NULL;
    if (!whole)
        return hooks_hide(hooks, path, err);
    AUTO_JSON json_t *kept = login_file_select(whole, parts);
    return replace_settings(hooks, path, whole, kept, err);
}

static void delete_part(json_t *object, const char *part) {
    size_t length = strcspn(part, "/");
    if (part[length] == '\0')
        json_object_del(object, part);
    else
        delete_part(json_object_getn(object, part, length), part + length + 1);
}

bool hooks_drop_parts(struct hooks *hooks, const char *path, const struct string_list *parts,
                      struct error *err) {
    AUTO_JSON json_t *whole = read_settings(hooks, path);
    AUTO_JSON json_t *kept = json_deep_copy(whole);
    for (size_t i = 0; i < parts->count; i++)
        delete_part(kept, parts->items[i]);
    return !whole || replace_settings(hooks, path, whole, kept, err);
}

static bool is_unchanged_copy(const struct hooks *hooks, const char *path) {
    const char *copy = json_get_text(hooks->copies, path);
    AUTO_BUFFER struct buffer text = {0};
    return copy && inside_read(hooks->project, path, strlen(copy) + 1, &text) &&
           text.size == strlen(copy) && text_equal(buffer_text(&text), copy);
}

struct restoration {
    displaced_listener *displaced;
    void *context;
    const struct dir *aside;
};

static bool make_way(const struct restoration *restoration, const struct dir *dir,
                     const char *path) {
    AUTO_FREE char *new_path = text_format("%s.from-agent", path);
    for (unsigned number = 2; kind_of(dir, path_name(new_path)) != FILE_NONE; number++) {
        free(new_path);
        new_path = text_format("%s.from-agent-%u", path, number);
    }
    if (!dir_rename(dir, path_name(path), dir, path_name(new_path)))
        return false;
    if (restoration->displaced)
        restoration->displaced(restoration->context, path, new_path);
    return true;
}

static bool put_back(const struct hooks *hooks, size_t index,
                     const struct restoration *restoration) {
    const char *path = hooks->hidden.items[index];
    AUTO_FREE char *slot = text_format("%zu", index);
    AUTO_DIR struct dir *dir = open_project(hooks);
    for (const char *end = path; dir; end++) {
        end += strcspn(end, "/");
        AUTO_FREE char *so_far = text_copy_part(path, (size_t)(end - path));
        const char *name = path_name(so_far);
        enum file_kind kind = kind_of(dir, name);
        bool is_on_the_way = *end != '\0' && kind == FILE_FOLDER;
        if (kind != FILE_NONE && !is_on_the_way && !is_unchanged_copy(hooks, so_far) &&
            !make_way(restoration, dir, so_far))
            return false;
        if (*end == '\0')
            return dir_rename(restoration->aside, slot, dir, name);
        if ((!is_on_the_way && !dir_make_child(dir, name)) || !enter(&dir, name))
            return false;
    }
    return false;
}

bool hooks_restore(struct hooks *hooks, displaced_listener *displaced, void *context,
                   struct error *err) {
    AUTO_DIR struct dir *aside = hooks->hidden.count > 0 ? dir_open(hooks->aside) : NULL;
    const struct restoration restoration = {displaced, context, aside};
    bool restored = true;
    for (size_t i = hooks->hidden.count; i-- > 0;)
        if (!aside || !put_back(hooks, i, &restoration))
            restored = error_system(err,
                                    "%s shows as deleted, but the agent did not delete it: the "
                                    "host hid it and cannot put it back",
                                    hooks->hidden.items[i]);
    string_list_free(&hooks->hidden);
    json_decref(STEAL(hooks->copies));
    return restored;
}
