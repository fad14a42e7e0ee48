/* client/state_file.h: the small JSON files in which the peer's side remembers things. */
#pragma once

#include "base/file.h"
#include "base/json.h"

enum { STATE_FILE_MOST = 256 * MB };

/* For a file whose format has versions from 1 to `newest`. The others here have only the first. */
MUST_CHECK bool state_file_parse(const char *path, const struct buffer *text, int newest,
                                 json_t **out, struct error *err);
/* Always false. */
bool state_file_is_damaged(const char *path, struct error *err);

/* A missing file is an empty object. One of a newer format is refused. */
MUST_CHECK bool state_file_load(const char *path, json_t **out, struct error *err);
/* False for a file of a newer format. A damaged one may be replaced. */
MUST_CHECK bool state_file_may_replace(const char *path, struct error *err);
/* Adds the format's version. Never replaces a file of a newer format. */
MUST_CHECK bool state_file_save(const char *path, json_t *object, enum durability durability,
                                struct error *err);
