/* agents/dialects/agent_output.h: reads an agent's two streams, cut anywhere, and judges how it
 * ended. */
#pragma once

#include "agents/dialects/dialect.h"

struct output {
    const struct dialect *dialect;
    struct transcript transcript;
    struct buffer line;
    bool line_too_long;
    /* The end of stderr and of any output that is no event, for when it fails without saying why.
     */
    struct excerpt noise;
    struct redactor noise_redactor;
};

/* Takes over the transcript. */
struct output output_start(const struct dialect *dialect, struct transcript transcript);
/* For the next turn of the same process. */
void output_restart(struct output *output, event_listener *emit, void *context);
void output_free(struct output *output);

void output_read(struct output *output, const char *bytes, size_t size);
void output_read_errors(struct output *output, const char *bytes, size_t size);
/* The file that the dialect names as its report. */
void output_read_report(struct output *output, const struct buffer *report);

/* Returns the answer, and sets `failure` unless the agent, called `title` there, succeeded.
 * `exit_code` is -1 if it was stopped. */
char *output_finish(struct output *output, const char *title, int exit_code, struct error *failure);
