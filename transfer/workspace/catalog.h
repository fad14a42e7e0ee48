/* transfer/workspace/catalog.h: what a workspace's tree held when it was last looked at.
 * It is three flat arrays with no pointers, so that it is saved and loaded as it is. */
#pragma once

#include "base/buffer.h"
#include "base/os/file.h"

/* A bound on memory that no real project comes near. */
enum { CATALOG_PATHS_MOST = 128 * 1024 * 1024 };

/* Stored as it is: a change here is a new version of the index. */
struct record {
    uint64_t size;
    /* Where the bytes lie in the pack. */
    uint64_t offset;
    uint64_t inode;
    int64_t mtime_ns;
    int64_t ctime_ns;
    uint32_t disk_kb;
    uint32_t path_at;
    /* Numbers of records. 0, the top folder's, ends a list. */
    uint32_t first_child;
    uint32_t next_sibling;
    uint16_t mode;
    /* An enum file_kind; FILE_NONE once it is dropped. */
    uint8_t kind;
    /* As the peer has it, which some hosts can't show in `mode`. */
    uint8_t executable;
    /* The peer never got it, and the pack does not hold it. */
    uint8_t withheld;
    /* A change to it was omitted: the record and the pack still show what the peer has. */
    uint8_t diverged;
    /* If it is withheld: an enum omit_reason, or 0 where that was not recorded. */
    uint8_t omitted_for;
    /* Its bytes lie in the base, and not in the workspace's own pack. */
    bool in_base : 1;
    /* The file is a hard link whose space is counted once for all the copies that have it. */
    bool shared : 1;
};

struct catalog {
    struct record *records;
    size_t count;
    size_t capacity;
    /* Each with its NUL. */
    struct buffer paths;
    /* A hash table of records by path; its size is a power of two, and 0 is a free slot. */
    uint32_t *slots;
    size_t slot_count;
    uint64_t seed;
};

struct catalog_totals {
    /* Of what the peer has too. */
    uint64_t entries, bytes;
    uint64_t disk_bytes;
    /* The parts of those two that are in the base, and shared. */
    uint64_t base_bytes, shared_disk_bytes;
    uint64_t dropped;
};

/* With only the top folder, whose path is "". */
struct catalog catalog_new(void);
void catalog_free(struct catalog *catalog);

/* By the first `length` bytes of `path`. A record stays where it is until the next put. */
struct record *catalog_find(const struct catalog *catalog, const char *path, size_t length);
/* Makes a blank record, in place of any that has this path. The parent's must exist. */
struct record *catalog_put(struct catalog *catalog, const char *path, enum file_kind kind);
/* With all that is below it. */
void catalog_drop(struct catalog *catalog, struct record *record);
/* Frees what dropped records take up. Records get new numbers. */
void catalog_shrink(struct catalog *catalog);

const char *catalog_path(const struct catalog *catalog, const struct record *record);
bool catalog_has_children(const struct catalog *catalog, const struct record *folder);
struct catalog_totals catalog_sum(const struct catalog *catalog);

/* Whether the pack holds bytes for it. */
bool record_has_bytes(const struct record *record);
/* All of the stamp but its kind and size, which are the content's. */
void record_set_stamp(struct record *record, const struct file_stamp *stamp);
bool record_has_stamp(const struct record *record, const struct file_stamp *stamp);
