/* transfer/edits/edits.h: one file that holds a run's changes whole: each path, before and after.
 * The host makes the patch and the archive from it, and the peer merges and applies from it. */
#pragma once

#include "base/os/file.h"
#include "transfer/slice.h"

enum { EDIT_HASH_BYTES = 32 };

struct file_version {
    /* FILE_NONE, FILE_REGULAR, or FILE_LINK, whose bytes are its target. */
    enum file_kind kind;
    bool executable;
    uint64_t size;
    /* SHA-256 of the bytes. */
    uint8_t hash[EDIT_HASH_BYTES];
    /* Where the bytes lie in the edits file. */
    uint64_t offset;
};

struct edit {
    char *path;
    struct file_version before;
    struct file_version after;
};

struct omission {
    char *path;
    char *reason;
};

/* Both lists are sorted by path. */
struct edits {
    struct edit *changes;
    size_t change_count;
    struct omission *omitted;
    size_t omitted_count;
    int fd;
};

#define AUTO_EDITS AUTO(edits_release)

/* Of a run that has no edits file. */
extern const struct edits edits_none;

/* Checks the file's form, so it is safe on anything that a host sends. It does not judge paths. */
MUST_CHECK bool edits_open(const char *path, struct edits **out, struct error *err);
/* Accepts a pointer to NULL. */
void edits_release(struct edits **owner);

/* NULL if the edits leave the path alone. */
const struct edit *edits_lookup(const struct edits *edits, const char *path);
/* The edits below a folder, which lie side by side. */
struct edit_range {
    size_t first;
    size_t end;
};
struct edit_range edits_below(const struct edits *edits, const char *folder);
/* Whether they leave a file or link where `path` needs a folder. */
bool edits_put_file_above(const struct edits *edits, const char *path);

/* "added", "modified" or "deleted". */
const char *edit_change_name(const struct edit *edit);
/* Writes one version's bytes, and fails if they do not match its hash. */
MUST_CHECK bool edits_copy_version(const struct edits *edits, const struct file_version *version,
                                   const struct writer *to, struct error *err);
/* The same bytes, unchecked, for reading a part of them. */
struct slice edits_version_slice(const struct edits *edits, const struct file_version *version);
