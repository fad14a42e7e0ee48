#include "transfer/workspace/copy/files.h"

#include "base/os/clone.h"
#include "transfer/workspace/scan.h"

/* Each level holds three descriptors. */
enum { DEEPEST = 256 };

static bool give_stamp(int fd, const struct dir *dir, const char *name,
                       const struct file_stamp *stamp) {
    return os_set_mtime(fd, stamp->mtime_ns) && dir_set_mode(dir, name, stamp->mode & 0777);
}

bool file_clone(const struct dir *from, const char *name, const struct file_stamp *stamp,
                const struct dir *to, const char *to_name) {
    AUTO_CLOSE int original = dir_open_file(from, name);
    if (original < 0 || !dir_clone_file(original, to, to_name))
        return false;
    AUTO_CLOSE int fd = dir_open_file(to, to_name);
    if (fd >= 0 && give_stamp(fd, to, to_name, stamp))
        return true;
    dir_remove_file(to, to_name);
    return false;
}

bool file_copy(struct file_copier *copier, const struct dir *from, const char *name,
               const struct file_stamp *stamp, const struct dir *to, const char *to_name,
               struct error *err) {
    if (!headroom_add_entry(&copier->room, stamp->size, err))
        return false;
    if (stamp->kind == FILE_LINK) {
        AUTO_FREE char *target = dir_read_link(from, name);
        return (target && dir_make_link(to, to_name, target)) ||
               error_system(err, "cannot copy \"%.300s\"", name);
    }
    if (!copier->no_reflinks && file_clone(from, name, stamp, to, to_name))
        return true;
    copier->no_reflinks = true;
    AUTO_CLOSE int original = dir_open_file(from, name);
    AUTO_CLOSE int fd = original < 0 ? -1 : dir_create_file(to, to_name, 0600);
    if (fd < 0)
        return error_system(err, "cannot copy \"%.300s\"", name);
    struct writer writer = writer_to_fd(&fd);
    if (!slice_copy((struct slice){original, 0, stamp->size}, &writer, err))
        return error_prefix(err, "cannot copy \"%.300s\"", name);
    return (give_stamp(fd, to, to_name, stamp) && close(steal_fd(&fd)) == 0) ||
           error_system(err, "cannot copy \"%.300s\"", name);
}

struct level {
    struct file_copier *copier;
    const struct dir *from, *to;
    unsigned depth;
    struct error *err;
    bool failed;
};

static bool copy_content(const struct level *above, const char *name);

static bool copy_entry(struct level *level, const char *name) {
    struct file_stamp stamp;
    if (!dir_stat(level->from, name, &stamp))
        return error_system(level->err, "cannot copy \"%.300s\"", name);
    scan_unlock(level->from, name, &stamp);
    if (stamp.kind != FILE_FOLDER)
        return stamp.kind == FILE_SPECIAL ||
               file_copy(level->copier, level->from, name, &stamp, level->to, name, level->err);
    if (!dir_make_child(level->to, name) || !dir_set_mode(level->to, name, stamp.mode | 0700))
        return error_system(level->err, "cannot copy \"%.300s\"", name);
    return headroom_add_entry(&level->copier->room, 0, level->err) && copy_content(level, name);
}

static bool visit(void *context, const char *name, enum file_kind kind) {
    (void)kind;
    struct level *level = context;
    level->failed = !copy_entry(level, name);
    return !level->failed;
}

static bool copy_content(const struct level *above, const char *name) {
    if (above->depth == DEEPEST)
        return error_set(above->err, ERROR_TOO_LARGE, "it has over %d levels of folders", DEEPEST);
    AUTO_DIR struct dir *from = dir_open_child(above->from, name);
    AUTO_DIR struct dir *to = from ? dir_open_child(above->to, name) : NULL;
    struct level level = {above->copier, from, to, above->depth + 1, above->err, false};
    if (!to || !dir_list(from, visit, &level))
        return error_system(above->err, "cannot copy \"%.300s\"", name);
    return !level.failed;
}

bool folder_copy(const char *from, const char *to, const char *name, const struct limits *limits,
                 struct error *err) {
    AUTO_DIR struct dir *from_dir = dir_open(from);
    AUTO_DIR struct dir *to_dir = from_dir ? dir_open(to) : NULL;
    struct file_copier copier = {.room = {to, .limits = limits}};
    return to_dir ? copy_content(&(struct level){&copier, from_dir, to_dir, .err = err}, name)
                  : error_system(err, "cannot copy \"%s\"", name);
}
