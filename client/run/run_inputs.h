/* client/run/run_inputs.h: a run's attachments, effort and wish for its tools' output. */
#pragma once

#include "client/remote/host_info.h"

struct run_inputs {
    /* As POST /v1/runs takes them; NULL if there are none. */
    json_t *attachments;
    uint64_t attached_bytes;
    /* Names of attachments: the last, and one that is an image or NULL. */
    char *last;
    char *image;
    const char *effort;
    bool verbose;
};

#define AUTO_RUN_INPUTS AUTO(run_inputs_free)

/* `path` is "-" for standard input. */
MUST_CHECK bool run_inputs_attach(struct run_inputs *inputs, const char *path, struct error *err);
/* The same for bytes that are at hand. */
MUST_CHECK bool run_inputs_add(struct run_inputs *inputs, const char *path,
                               const struct buffer *bytes, struct error *err);
/* Whether the host and the agent take them all. */
MUST_CHECK bool run_inputs_check(const struct run_inputs *inputs, const struct host_info *info,
                                 const char *host_name, const struct share_info *agent,
                                 struct error *err);
void run_inputs_add_to_request(const struct run_inputs *inputs, json_t *request);
void run_inputs_free(struct run_inputs *inputs);
