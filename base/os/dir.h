/* base/os/dir.h: works inside an open folder, one name at a time, and never follows a link.
 * A `name` holds no separator, so nothing reached through here lies outside the first folder. */
#pragma once

#include "base/os/attributes.h"
#include "base/os/file.h"
#include "base/string_list.h"

struct dir;

#define AUTO_DIR AUTO(dir_release)

/* The one call that follows links. */
struct dir *dir_open(const char *path);
/* ENOTDIR if `name` is a file or a link. */
struct dir *dir_open_child(const struct dir *dir, const char *name);
/* These two accept NULL and keep errno. */
void dir_close(struct dir *dir);
void dir_release(struct dir **owner);

/* Calls `visit` for each name but "." and "..", until it returns false, which is no failure. */
typedef bool dir_visitor(void *context, const char *name, enum file_kind kind);
MUST_CHECK bool dir_list(const struct dir *dir, dir_visitor *visit, void *context);

MUST_CHECK bool dir_stat(const struct dir *dir, const char *name, struct file_stamp *out);
/* For reading. Does not wait on a FIFO. */
int dir_open_file(const struct dir *dir, const char *name);
/* For writing over a file that exists, which it leaves as it is. */
int dir_open_to_write(const struct dir *dir, const char *name);
char *dir_read_link(const struct dir *dir, const char *name);

/* These three fail with EEXIST if the name is taken. The umask applies to `mode`. */
int dir_create_file(const struct dir *dir, const char *name, uint32_t mode);
MUST_CHECK bool dir_make_child(const struct dir *dir, const char *name);
MUST_CHECK bool dir_make_link(const struct dir *dir, const char *name, const char *target);

MUST_CHECK bool dir_read_attributes(const struct dir *dir, const char *name,
                                    struct attributes *out);
/* Gives them to an entry that this user has just made. Any that can't be given is named in `lost`,
 * which is no failure, and the entry's group then gains no right by that. */
MUST_CHECK bool dir_write_attributes(const struct dir *dir, const char *name,
                                     const struct attributes *wanted, struct string_list *lost);

/* Fails on a link. */
MUST_CHECK bool dir_set_mode(const struct dir *dir, const char *name, uint32_t mode);
/* Replaces a file or link at `to_name`. */
MUST_CHECK bool dir_rename(const struct dir *from, const char *from_name, const struct dir *to,
                           const char *to_name);
/* Anything but a folder. */
bool dir_remove_file(const struct dir *dir, const char *name);
/* An empty folder. */
bool dir_remove_child(const struct dir *dir, const char *name);
MUST_CHECK bool dir_sync(const struct dir *dir);
