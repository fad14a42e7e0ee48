#include "transfer/workspace/place.h"

#include "base/file.h"
#include "base/remove.h"
#include "base/text.h"

#include <errno.h>

struct search {
    const char *name;
    enum file_kind found;
};

static bool compare_name(void *context, const char *name, enum file_kind kind) {
    struct search *search = context;
    if (text_equal(name, search->name))
        search->found = kind;
    return search->found == FILE_NONE;
}

static bool cannot_make(const char *path, struct error *err) {
    if (errno == EILSEQ || errno == EINVAL || errno == ENAMETOOLONG)
        return error_set(err, ERROR_UNSAFE_PATH,
                         "this host's disk cannot hold \"%.300s\"; rename it or leave it out",
                         path);
    return error_system(err, "cannot make \"%.300s\"", path);
}

/* After a failure to make `path`: finds out what is in the way. */
static bool find_obstacle(const struct dir *parent, const char *path, enum file_kind *out,
                          struct error *err) {
    struct search search = {path_name(path), FILE_NONE};
    if (errno != EEXIST || !dir_list(parent, compare_name, &search))
        return cannot_make(path, err);
    *out = search.found;
    return search.found != FILE_NONE ||
           error_set(err, ERROR_UNSAFE_PATH,
                     "this host's disk can't tell \"%.300s\" from another name in its folder, "
                     "which differs only in case or accents; rename one of them",
                     path);
}

static bool clear_way(const struct dir *parent, const char *path, struct error *err) {
    enum file_kind obstacle = FILE_NONE;
    return find_obstacle(parent, path, &obstacle, err) &&
           (remove_tree_at(parent, path_name(path)) || cannot_make(path, err));
}

static bool place_regular(const struct dir *parent, struct placement *file, struct error *err) {
    const char *name = path_name(file->path);
    AUTO_CLOSE int fd = dir_create_file(parent, name, file->stamp.mode);
    if (fd < 0 && !clear_way(parent, file->path, err))
        return false;
    if (fd < 0 && (fd = dir_create_file(parent, name, file->stamp.mode)) < 0)
        return cannot_make(file->path, err);
    struct writer to = writer_to_fd(&fd);
    if (!slice_copy(file->bytes, &to, err))
        return error_prefix(err, "cannot make \"%.300s\"", file->path);
    return ((file->stamp.mtime_ns == 0 || os_set_mtime(fd, file->stamp.mtime_ns)) &&
            os_stat_fd(fd, &file->stamp) && close(steal_fd(&fd)) == 0) ||
           cannot_make(file->path, err);
}

bool place_read_target(const char *path, struct slice bytes, struct buffer *out,
                       struct error *err) {
    return slice_load(bytes, out, err) &&
           (strlen(out->data) == out->size ||
            error_set(err, ERROR_UNSAFE_PATH, "the target of the link \"%.300s\" holds a NUL",
                      path));
}

static bool place_link(const struct dir *parent, struct placement *file, struct error *err) {
    const char *name = path_name(file->path);
    AUTO_BUFFER struct buffer target = {0};
    if (!place_read_target(file->path, file->bytes, &target, err))
        return false;
    bool made = dir_make_link(parent, name, target.data);
    if (!made && !clear_way(parent, file->path, err))
        return false;
    return ((made || dir_make_link(parent, name, target.data)) &&
            dir_stat(parent, name, &file->stamp)) ||
           cannot_make(file->path, err);
}

bool place_file(struct cursor *cursor, struct placement *file, struct error *err) {
    const struct dir *parent = cursor_parent(cursor, file->path);
    if (!parent)
        return cannot_make(file->path, err);
    return file->stamp.kind == FILE_LINK ? place_link(parent, file, err)
                                         : place_regular(parent, file, err);
}

bool place_folder(struct cursor *cursor, const char *path, struct error *err) {
    const struct dir *parent = cursor_parent(cursor, path);
    if (!parent)
        return cannot_make(path, err);
    const char *name = path_name(path);
    if (dir_make_child(parent, name))
        return true;
    enum file_kind obstacle = FILE_NONE;
    if (!find_obstacle(parent, path, &obstacle, err))
        return false;
    return obstacle == FILE_FOLDER ||
           (dir_remove_file(parent, name) && dir_make_child(parent, name)) ||
           cannot_make(path, err);
}
