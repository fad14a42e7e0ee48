/* client/select/secret_files.h: guesses which files hold secrets. Each guess is a reason to show,
 * or NULL. */
#pragma once

#include "base/buffer.h"
#include "base/os/dir.h"

const char *secret_by_name(const char *path);
/* Reads only a small file whose name leaves the question open, such as "server.pem" or ".npmrc". */
const char *secret_by_content(const struct dir *parent, const char *name, uint64_t size);
/* The same in two steps, for a file that is not on disk. The second changes `text`. */
bool secret_depends_on_content(const char *name);
const char *secret_by_text(const char *name, struct buffer *text);
