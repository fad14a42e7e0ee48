/* client/apply/hazards.h: finds the edits that take effect on the peer's machine by themselves. */
#pragma once

#include "base/json.h"
#include "transfer/edits/edits.h"

/* [{"path", "reason"}] */
json_t *hazards_list(const struct edits *edits);
