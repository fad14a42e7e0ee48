/* client/apply/hazards.h: finds the edits that take effect on the peer's machine by themselves. */
#pragma once

#include "client/path_list.h"
#include "transfer/edits/edits.h"

/* Each note gives the reason. */
struct path_list hazards_list(const struct edits *edits);
