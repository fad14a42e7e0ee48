/* tests/fuzz/trial_workspace.h: a real workspace for a fuzzer to upload to. */
#pragma once

#include "transfer/edits/edits.h"
#include "transfer/workspace/workspace.h"

/* Small, so that every input is quick. */
extern const struct limits trial_limits;

/* The same one for all inputs. Beside it lies a folder, "../../outside" from the project, that
 * nothing may write to. */
struct workspace *trial_workspace(void);
/* A file in the same scratch folder. */
const char *trial_edits_path(void);

/* A copy whose tar headers have the right checksums, which a fuzzer can't guess. */
struct buffer trial_mend_tar(const uint8_t *data, size_t size, size_t first_header);

/* Aborts if anything was written outside, or an upload that was taken shows as a change. */
void trial_check(bool taken);
