/* policy/attachment_rules.h: what both sides must agree on about the files attached to a run. */
#pragma once

#include "base/error.h"
#include "base/units.h"

enum { ATTACHMENTS_MOST = 20, ATTACHMENTS_MOST_BYTES = 20 * MB };

/* For all of one run's, in which `name` is the latest. `upload_bytes` is the host's limit, or 0. */
MUST_CHECK bool attachments_check_size(const char *name, size_t count, uint64_t bytes,
                                       int64_t upload_bytes, struct error *err);

enum { IMAGE_SIGNATURE_BYTES = 12 };

/* "png", "jpeg", "gif" or "webp", told by the first bytes; NULL for anything else. */
const char *attachment_image_format(const char *bytes, size_t size);
