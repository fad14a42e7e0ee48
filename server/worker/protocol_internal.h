/* server/worker/protocol_internal.h: what the server and a tree worker say to each other.
 *
 * The server sends a job_head, a list of the tree_job's strings, and then the job's
 * input to its end. The worker sends its output in frames, an empty frame, and a job_result. In
 * JOB_COLLECT and JOB_EXTRACT the server answers each result with a list of the paths that hold a
 * secret, and the worker collects again without them. The result after an empty list is the last.
 * For a watched tree a list of its quiet folders follows the strings, and a report comes before the
 * last result (server/worker/watching_internal.h).
 *
 * A frame is a uint32_t and that many bytes. A list is one frame of strings, each with its NUL. */
#pragma once

#include "base/os/subprocess.h"
#include "base/stream.h"
#include "server/worker/job.h"
#include "transfer/workspace/copy/copy.h"

/* Where a program's file can be replaced under a running server, the two sides may differ. */
#define PROTOCOL_VERSION GUESTROOM_VERSION "/5"

struct job_head {
    char version[32];
    enum job_kind kind;
    struct limits limits;
    bool keep, source_is_idle, reflinks, is_watched;
    uint64_t server_id;
};

struct job_result {
    /* ERROR_NONE if the job was done. */
    struct error failure;
    /* What the workspace takes. */
    uint64_t disk_bytes;
    struct copy_result copy;
};

/* All that a worker may take. */
int64_t job_memory_bytes(const struct limits *limits);

/* These are false once the other side is gone. */
MUST_CHECK bool protocol_receive(const struct subprocess *link, void *bytes, size_t size);
MUST_CHECK bool protocol_send_frame(const struct subprocess *link, const void *bytes, size_t size);
MUST_CHECK bool protocol_send_list(const struct subprocess *link, const struct string_list *list);
/* For the worker alone: it trusts the size. */
MUST_CHECK bool protocol_receive_list(const struct subprocess *link, struct string_list *out);
