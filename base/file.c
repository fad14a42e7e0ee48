#include "base/file.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

#include <errno.h>

char *path_join(const char *folder, const char *name) {
    struct buffer path = {0};
    buffer_reserve(&path, strlen(folder) + 1 + strlen(name));
    buffer_add_text(&path, folder);
    if (*folder && !text_ends_with(folder, "/"))
        buffer_add_byte(&path, '/');
    buffer_add_text(&path, name);
    return buffer_take(&path);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_parent(const char *path) {
    const char *slash = strrchr(path, '/');
    if (!slash)
        return text_copy(".");
    return text_copy_part(path, slash == path ? 1 : (size_t)(slash - path));
}

bool file_exists(const char *path) {
    struct file_stamp stamp;
    return os_stat(path, &stamp);
}

bool file_read_fd(int fd, const char *name, size_t most, struct buffer *out, struct error *err) {
    enum { BLOCK = 16 * 1024 };
    size_t start = out->size;
    for (size_t got = 1; got > 0;) {
        if (!os_read(fd, buffer_reserve(out, BLOCK), BLOCK, &got))
            return error_system(err, "cannot read %s", name);
        buffer_resize(out, out->size + got);
        if (out->size - start > most)
            return error_set(err, ERROR_TOO_LARGE, "%s is larger than %zu bytes", name, most);
    }
    return true;
}

bool file_read(const char *path, size_t most, struct buffer *out, struct error *err) {
    AUTO_CLOSE int fd = os_open(path, OPEN_READ);
    if (fd < 0 && errno == ENOENT)
        return error_set(err, ERROR_NOT_FOUND, "%s does not exist", path);
    if (fd < 0)
        return error_system(err, "cannot open %s", path);
    return file_read_fd(fd, path, most, out, err);
}

bool file_replace(const char *path, const void *bytes, size_t size, enum durability durability,
                  struct error *err) {
    AUTO_FREE char *unique = random_hex(4);
    AUTO_FREE char *draft = text_format("%s.%s.tmp", path, unique);
    int fd = os_open(draft, OPEN_TRUNCATE);
    if (fd < 0)
        return error_system(err, "cannot write %s", path);
    bool written = os_write(fd, bytes, size) && (durability == SURVIVE_CRASH || os_sync(fd));
    if (close(fd) == 0 && written && os_rename(draft, path))
        return true;
    error_format_system(err, "cannot write %s", path);
    os_remove_file(draft);
    return false;
}

bool file_update_at(int fd, const void *bytes, size_t size, uint64_t offset) {
    char old[64 * 1024];
    for (size_t done = 0, part = 0; done < size; done += part) {
        const char *wanted = (const char *)bytes + done;
        size_t got = 0;
        part = SMALLER(size - done, sizeof old);
        bool is_there = os_read_at(fd, old, part, offset + done, &got) && got == part &&
                        memcmp(old, wanted, part) == 0;
        if (!is_there && !os_write_at(fd, wanted, part, offset + done))
            return false;
    }
    return true;
}

static bool is_folder(const char *path) {
    int cause = errno;
    struct file_stamp stamp;
    bool found = os_stat(path, &stamp) && stamp.kind == FILE_FOLDER;
    errno = cause;
    return found;
}

bool folder_make(const char *path, struct error *err) {
    if (os_make_folder(path) || is_folder(path))
        return true;
    bool parent_missing = errno == ENOENT;
    AUTO_FREE char *parent = path_parent(path);
    if (parent_missing && !text_equal(parent, path)) {
        if (!folder_make(parent, err))
            return false;
        if (os_make_folder(path) || is_folder(path))
            return true;
    }
    return error_system(err, "cannot make the folder %s", path);
}

static bool add_name(void *list, const char *name, enum file_kind kind) {
    (void)kind;
    string_list_add(list, name);
    return true;
}

bool folder_list_open(const struct dir *dir, struct string_list *out) {
    return dir_list(dir, add_name, out);
}

bool folder_list(const char *path, struct string_list *out, struct error *err) {
    AUTO_DIR struct dir *dir = dir_open(path);
    if (!dir && errno == ENOENT)
        return true;
    if (!dir || !folder_list_open(dir, out))
        return error_system(err, "cannot list %s", path);
    string_list_sort(out);
    return true;
}
