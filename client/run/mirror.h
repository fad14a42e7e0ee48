/* client/run/mirror.h: the peer's record of what a workspace on a host holds, so that a later turn
 * sends only what differs. It is a cache: without it, all is sent again.
 * On disk it is its three arrays as they lie in memory, the hash table too. */
#pragma once

#include "transfer/tree/fingerprint.h"

enum { ID_MOST = 64 };

struct mirror_entry {
    struct fingerprint fingerprint;
    uint64_t size;
    /* mirror_stamp of the project's file when it last had these bytes, or 0. */
    uint64_t stamp;
    uint32_t path_offset;
    /* An enum file_kind: FILE_NONE if the host has nothing here, FILE_SPECIAL if what is unknown.
     */
    uint8_t kind;
    uint8_t executable;
    /* The project had a file here that was not held back, when it was last surveyed. */
    uint8_t shared;
    /* One more than the kind that a run's own delta leaves here, or 0. See mirror_entry_promise. */
    uint8_t promised;
};

struct mirror {
    /* Empty if there is none. */
    char workspace[ID_MOST + 1];
    /* 0 while what the workspace holds is unknown. */
    int64_t version;
    /* It may hold secrets, which --include let through. */
    bool has_included;
    /* Its host lists the feature "safe_moves". */
    bool has_safe_moves;

    struct buffer entries;
    struct buffer slots;
    struct buffer paths;
};

#define AUTO_MIRROR AUTO(mirror_clear)

/* A file that is missing or damaged gives an empty mirror. One of a newer format is refused. */
MUST_CHECK bool mirror_load(const char *path, struct mirror *out, struct error *err);
MUST_CHECK bool mirror_save(const char *path, struct mirror *mirror, struct error *err);
/* Frees the entries, and keeps only the workspace's id. */
void mirror_clear(struct mirror *mirror);
/* Names a workspace at one version. */
char *mirror_label(const struct mirror *mirror);

/* An entry is valid until the next mirror_put or mirror_save. */
static inline size_t mirror_count(const struct mirror *mirror) {
    return mirror->entries.size / sizeof(struct mirror_entry);
}

static inline struct mirror_entry *mirror_at(const struct mirror *mirror, size_t index) {
    return (struct mirror_entry *)mirror->entries.data + index;
}

static inline const char *mirror_path(const struct mirror *mirror,
                                      const struct mirror_entry *entry) {
    return mirror->paths.data + entry->path_offset;
}

/* NULL if there is none. */
struct mirror_entry *mirror_find(const struct mirror *mirror, const char *path);
/* The same, and faster for paths that come in sorted order, as most entries were added. `next`
 * starts at 0. */
struct mirror_entry *mirror_find_near(const struct mirror *mirror, const char *path, size_t *next);
/* Finds the entry, or adds a zeroed one. */
struct mirror_entry *mirror_put(struct mirror *mirror, const char *path);

/* Notes that the host's copy has changed, so that no stamp vouches for it. */
static inline void mirror_entry_reset(struct mirror_entry *entry, enum file_kind kind) {
    entry->kind = (uint8_t)kind;
    entry->stamp = 0;
}

/* For an entry as it will be once the host has taken a delta that travels with a run's request.
 * Until mirror_settle, it counts as unknown, which is true whatever becomes of the request. */
static inline void mirror_entry_promise(struct mirror_entry *entry) {
    entry->promised = (uint8_t)(entry->kind + 1);
    mirror_entry_reset(entry, FILE_SPECIAL);
}

/* If the delta `was_taken`, the promised entries hold, and the version is the next. */
void mirror_settle(struct mirror *mirror, bool was_taken);

/* A digest of a stamp that was taken after `taken_ms`. It is 0 for a file changed so shortly before
 * that a further write could leave the stamp as it is. */
uint64_t mirror_stamp(const struct file_stamp *stamp, int64_t taken_ms);
