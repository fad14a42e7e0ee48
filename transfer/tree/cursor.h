/* transfer/tree/cursor.h: opens the folder that holds a path, and follows no link on the way.
 * It keeps the folders of the last path open, so paths in order cost few calls. One thread uses
 * it, and paths have passed entry_path_check. */
#pragma once

#include "base/os/dir.h"

struct cursor;

#define AUTO_CURSOR AUTO(cursor_release)

/* Borrows `top`. */
struct cursor *cursor_new(const struct dir *top);
void cursor_release(struct cursor **owner);

/* The result is borrowed until the next call; use it with path_name(path). NULL sets errno: ENOENT
 * for a missing folder, ENOTDIR where a file or a link is in the way. */
const struct dir *cursor_parent(struct cursor *cursor, const char *path);
/* The same, but it makes the folders that are missing. */
const struct dir *cursor_make_parent(struct cursor *cursor, const char *path);
/* The folder at `path` itself; "" is the top. */
const struct dir *cursor_folder(struct cursor *cursor, const char *path);

/* As dir_open_file. */
int cursor_open_file(struct cursor *cursor, const char *path);
