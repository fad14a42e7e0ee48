/* server/run/upload.h: has a tree worker unpack a project while its bytes still arrive. */
#pragma once

#include "base/stream.h"
#include "policy/limits.h"
#include "server/run/lease.h"

enum upload_kind { UPLOAD_ARCHIVE, UPLOAD_DELTA };

struct upload;

/* Borrows the lease, whose change it begins, and the limits. */
MUST_CHECK bool upload_start(struct lease *lease, const struct peer *peer,
                             const struct limits *limits, enum upload_kind kind,
                             struct upload **out, struct error *err);
/* A write fails, with the cause, once unpacking has. */
struct writer upload_writer(struct upload *upload);
/* Waits for the unpacking and ends the lease's change. */
MUST_CHECK bool upload_finish(struct upload *upload, struct error *err);
/* Gives up one that is unfinished. Accepts NULL. */
void upload_free(struct upload *upload);
