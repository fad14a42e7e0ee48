/* transfer/edits/export.h: the added and modified files of some edits, as an archive. */
#pragma once

#include "transfer/edits/edits.h"

enum export_format { EXPORT_TAR_GZ, EXPORT_ZIP };

MUST_CHECK bool export_write(const struct edits *edits, enum export_format format,
                             const struct writer *to, struct error *err);
