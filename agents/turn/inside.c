#include "agents/turn/inside.h"

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"

#include <errno.h>

enum { MOST_LINKS = 8 };

bool inside_path_is_plain(const char *path) {
    AUTO_STRINGS struct string_list parts = {0};
    string_list_split(&parts, path, "/");
    return parts.count > 0 && *path != '/' && !text_ends_with(path, "/") && !strpbrk(path, "\\:") &&
           !string_list_has(&parts, "..") && !string_list_has(&parts, ".");
}

struct dir *inside_open(const char *top, const char *path, enum missing_folders missing) {
    if (text_equal(path, "."))
        return dir_open(top);
    AUTO_DIR struct dir *parent = inside_open_parent(top, path, missing);
    if (!parent)
        return NULL;
    if (missing == MISSING_IS_MADE && !dir_make_child(parent, path_name(path)) && errno != EEXIST)
        return NULL;
    return dir_open_child(parent, path_name(path));
}

struct dir *inside_open_parent(const char *top, const char *path, enum missing_folders missing) {
    AUTO_FREE char *parent = path_parent(path);
    return inside_open(top, parent, missing);
}

/* Walks `path` from the folder *at, one part at a time, and leaves *at where it ends. */
static bool walk(const char *top, const char *path, char **at, unsigned *links_left) {
    if (*path == '/' || strpbrk(path, "\\:"))
        return false;
    AUTO_STRINGS struct string_list parts = {0};
    string_list_split(&parts, path, "/");
    for (size_t i = 0; i < parts.count; i++) {
        const char *part = parts.items[i];
        if (text_equal(part, "."))
            continue;
        bool goes_up = text_equal(part, "..");
        AUTO_DIR struct dir *folder = inside_open(top, *at, MISSING_FAILS);
        if (!folder || (goes_up && text_equal(*at, ".")))
            return false;
        AUTO_FREE char *target = goes_up ? NULL : dir_read_link(folder, part);
        if (target) {
            if ((*links_left)-- == 0 || !walk(top, target, at, links_left))
                return false;
            continue;
        }
        AUTO_FREE char *before = *at;
        *at = goes_up ? path_parent(before) : path_join(before, part);
    }
    return true;
}

char *inside_resolve(const char *top, const char *path) {
    AUTO_FREE char *at = text_copy(".");
    unsigned links_left = MOST_LINKS;
    return walk(top, path, &at, &links_left) ? STEAL(at) : NULL;
}

bool inside_read(const char *top, const char *path, size_t most, struct buffer *out) {
    AUTO_DIR struct dir *parent = inside_open_parent(top, path, MISSING_FAILS);
    AUTO_CLOSE int fd = parent ? dir_open_file(parent, path_name(path)) : -1;
    struct file_stamp stamp;
    if (fd < 0 || !os_stat_fd(fd, &stamp) || stamp.kind != FILE_REGULAR)
        return false;
    size_t wanted = stamp.size < most ? (size_t)stamp.size : most;
    size_t got = 0;
    if (!os_read_at(fd, buffer_reserve(out, wanted), wanted, 0, &got))
        return false;
    buffer_resize(out, out->size + got);
    return true;
}

bool inside_write(const char *top, const char *path, const char *bytes, size_t size,
                  struct error *err) {
    AUTO_DIR struct dir *parent = inside_open_parent(top, path, MISSING_IS_MADE);
    AUTO_FREE char *draft = random_hex(8);
    int fd = parent ? dir_create_file(parent, draft, 0600) : -1;
    if (fd < 0)
        return error_system(err, "cannot write the agent's %s", path);
    bool written = os_write(fd, bytes, size);
    if (close(fd) == 0 && written && dir_rename(parent, draft, parent, path_name(path)))
        return true;
    error_format_system(err, "cannot write the agent's %s", path);
    dir_remove_file(parent, draft);
    return false;
}
