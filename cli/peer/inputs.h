/* cli/peer/inputs.h: run's --attach, --effort and --verbose, and what becomes of standard input. */
#pragma once

#include "cli/command.h"
#include "client/run/run_inputs.h"

/* Comes before the prompt is read, which may want standard input too. */
MUST_CHECK bool inputs_read(const struct invocation *call, struct run_inputs *out,
                            struct error *err);
/* Warns if bytes wait on standard input, and returns whether they do. It reads none of them. */
bool inputs_warn_if_unread(void);
