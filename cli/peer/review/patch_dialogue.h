/* cli/peer/review/patch_dialogue.h: apply --patch, which asks about each hunk with git's keys. */
#pragma once

#include "client/apply/part.h"

/* Asks on `stream` about all that the part takes, and leaves in it what the user wants. Answers are
 * lines on standard input, whose end is like "q". */
MUST_CHECK bool patch_dialogue_choose(FILE *stream, const struct project *project,
                                      struct part *part, struct error *err);
