/* transfer/workspace/scan.h: finds where a workspace's tree differs from its catalog, in one walk.
 */
#pragma once

#include "transfer/workspace/omissions.h"
#include "transfer/workspace/workspace_internal.h"

/* Something new or changed. */
struct finding {
    char *path;
    struct file_stamp stamp;
    /* The number of the record of what the peer has at this path; 0 if it is new to the peer. */
    uint32_t known;
    /* Only its mode changed. */
    bool same_bytes;
    bool executable;
    /* If it is omitted: why, and how much of the path names it. */
    enum omit_reason reason;
    size_t named_length;
    /* It is as it was when an earlier run omitted it for this reason; else OMIT_NOT. */
    enum omit_reason named_before;
};

struct scan {
    /* In no order. */
    struct finding *findings;
    size_t count;
    size_t capacity;
    /* For each record, whether the tree still has a folder, or still a file, at its path. */
    bool *present;
    /* For each record, whether it is withheld as before, and so has no finding. */
    bool *passed_over;
    /* For each record, whether its deletion, or that of a file below it, is held back. */
    bool *held;
    bool any_too_deep;
    /* Ignore files whose rules could not be read. */
    struct string_list unread_rules;
    /* The limit on levels. */
    int64_t depth;
    /* Folders whose new entries were passed over, to keep the findings within the limit. */
    struct string_list overflows;
    uint64_t overflow_disk_bytes;
};

/* Gives files that were touched but not changed their new stamps, and gives the host access to
 * what the agent locked. `out` starts zeroed. */
MUST_CHECK bool scan_workspace(struct workspace *workspace, const struct dir *top,
                               const struct collect_options *options, struct scan *out,
                               struct error *err);
void scan_free(struct scan *scan);

/* Adds a finding that is returned as a new file. */
void scan_add_new(struct scan *scan, const char *path, const struct file_stamp *stamp);
/* Whether the scan may have made no finding for a new path, as one of too many or as too deep. */
bool scan_is_unlisted(const struct workspace *workspace, const struct scan *scan, const char *path);
/* Gives the host access to an entry, and renews its stamp. The peer is told of no mode but the
 * executable bit, so this changes no result. */
void scan_unlock(const struct dir *parent, const char *name, struct file_stamp *stamp);
