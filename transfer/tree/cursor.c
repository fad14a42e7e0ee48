#include "transfer/tree/cursor.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>

struct level {
    char *name;
    struct dir *dir;
};

struct cursor {
    const struct dir *top;
    struct level *levels;
    size_t depth;
    size_t capacity;
};

struct cursor *cursor_new(const struct dir *top) {
    struct cursor *cursor = memory_alloc(sizeof *cursor);
    cursor->top = top;
    return cursor;
}

static const struct dir *deepest(const struct cursor *cursor) {
    return cursor->depth > 0 ? cursor->levels[cursor->depth - 1].dir : cursor->top;
}

static void climb_to(struct cursor *cursor, size_t depth) {
    while (cursor->depth > depth) {
        struct level *level = &cursor->levels[--cursor->depth];
        dir_close(level->dir);
        free(level->name);
    }
}

void cursor_release(struct cursor **owner) {
    AUTO_FREE struct cursor *cursor = STEAL(*owner);
    if (cursor) {
        climb_to(cursor, 0);
        free(cursor->levels);
    }
}

static bool descend(struct cursor *cursor, const char *part, size_t length, bool make) {
    AUTO_FREE char *name = text_copy_part(part, length);
    const struct dir *here = deepest(cursor);
    struct dir *child = dir_open_child(here, name);
    if (!child && make && errno == ENOENT && (dir_make_child(here, name) || errno == EEXIST))
        child = dir_open_child(here, name);
    if (!child)
        return false;
    cursor->levels =
        memory_make_room(cursor->levels, cursor->depth, &cursor->capacity, sizeof(struct level));
    cursor->levels[cursor->depth++] = (struct level){STEAL(name), child};
    return true;
}

static bool is_open(const struct cursor *cursor, size_t depth, const char *part, size_t length) {
    return depth < cursor->depth && strncmp(cursor->levels[depth].name, part, length) == 0 &&
           cursor->levels[depth].name[length] == '\0';
}

static const struct dir *move(struct cursor *cursor, const char *path, size_t size, bool make) {
    size_t depth = 0;
    for (size_t at = 0; at < size; depth++) {
        size_t length = strcspn(path + at, "/");
        if (!is_open(cursor, depth, path + at, length)) {
            climb_to(cursor, depth);
            if (!descend(cursor, path + at, length, make))
                return NULL;
        }
        at += length + 1;
    }
    climb_to(cursor, depth);
    return deepest(cursor);
}

static size_t parent_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash - path) : 0;
}

const struct dir *cursor_parent(struct cursor *cursor, const char *path) {
    return move(cursor, path, parent_length(path), false);
}

const struct dir *cursor_make_parent(struct cursor *cursor, const char *path) {
    return move(cursor, path, parent_length(path), true);
}

const struct dir *cursor_folder(struct cursor *cursor, const char *path) {
    return move(cursor, path, strlen(path), false);
}

int cursor_open_file(struct cursor *cursor, const char *path) {
    const struct dir *parent = cursor_parent(cursor, path);
    return parent ? dir_open_file(parent, path_name(path)) : -1;
}
