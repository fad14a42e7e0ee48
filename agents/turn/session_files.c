#include "agents/turn/session_files.h"

#include "base/units.h"

enum { MOST_BYTES = 64 * MB, MOST_ENTRIES = 4096, MOST_LEVELS = 12 };

struct allowance {
    size_t bytes;
    size_t entries;
};

struct copy {
    const struct dir *from;
    const struct dir *to;
    unsigned level;
    struct allowance *left;
    bool failed;
};

static bool copy_file(const struct copy *copy, const char *name) {
    AUTO_CLOSE int from = dir_open_file(copy->from, name);
    int to = from < 0 ? -1 : dir_create_file(copy->to, name, 0600);
    if (to < 0)
        return false;
    char block[16 * KB];
    size_t got = 0;
    bool copied = true;
    do {
        copied = os_read(from, block, sizeof block, &got) && got <= copy->left->bytes &&
                 os_write(to, block, got);
        copy->left->bytes -= copied ? got : 0;
    } while (copied && got > 0);
    return close(to) == 0 && copied;
}

static bool copy_folder(const struct dir *from, const struct copy *above, const char *name);

static bool copy_entry(void *context, const char *name, enum file_kind kind) {
    struct copy *copy = context;
    if (copy->left->entries-- == 0) {
        copy->failed = true;
    } else if (kind == FILE_REGULAR) {
        copy->failed = !copy_file(copy, name);
    } else if (kind == FILE_FOLDER) {
        AUTO_DIR struct dir *child = dir_open_child(copy->from, name);
        copy->failed = !child || !copy_folder(child, copy, name);
    }
    return !copy->failed;
}

static bool copy_folder(const struct dir *from, const struct copy *above, const char *name) {
    if (above->level == MOST_LEVELS || !dir_make_child(above->to, name))
        return false;
    AUTO_DIR struct dir *to = dir_open_child(above->to, name);
    struct copy copy = {from, to, above->level + 1, above->left, false};
    return to && dir_list(from, copy_entry, &copy) && !copy.failed;
}

bool session_files_copy(const struct dir *from, const struct dir *to, const char *name) {
    struct allowance left = {MOST_BYTES, MOST_ENTRIES};
    return copy_folder(from, &(struct copy){.to = to, .left = &left}, name);
}
