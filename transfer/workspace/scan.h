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
};

struct scan {
    /* In no order. */
    struct finding *findings;
    size_t count;
    /* For each record, whether the tree still has a folder, or still a file, at its path. */
    bool *present;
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
