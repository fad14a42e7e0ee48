/* cli/peer/patch.h: edits on standard output: coloured and made safe for a terminal, and the exact
 * patch for anything else. */
#pragma once

#include "transfer/edits/edits.h"

MUST_CHECK bool patch_print(const struct edits *edits, struct error *err);

/* These are for a person, whatever the stream. The text is a header, or hunks. */
MUST_CHECK bool patch_show(FILE *stream, const struct edits *edits, struct error *err);
void patch_show_text(FILE *stream, const char *text);
