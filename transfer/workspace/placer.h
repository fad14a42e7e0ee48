/* transfer/workspace/placer.h: makes the files that the catalog and the pack describe, on all
 * cores. Making a file costs far more than reading it from an archive. The reader never waits for
 * it, so an archive that is over a limit is refused before most of its files exist. */
#pragma once

#include "base/os/disk.h"
#include "transfer/tree/cursor.h"
#include "transfer/workspace/workspace_internal.h"

struct placer;

#define AUTO_PLACER AUTO(placer_release)

struct placer *placer_new(struct workspace *workspace, const struct dir *top);
/* Gives up on the files that still wait. */
void placer_release(struct placer **owner);

/* The entry's folder exists. A folder is made at once, with the caller's cursor. A file gets the
 * record's mtime unless that is 0, and the record's ctime is 0 until a later call here gives it the
 * file's stamp. */
MUST_CHECK bool placer_add(struct placer *placer, struct cursor *cursor,
                           const struct record *record, struct error *err);
/* Returns once all files so far are made. */
MUST_CHECK bool placer_wait(struct placer *placer, struct error *err);

/* What an entry of this size is taken to need on disk, and the sum of that for those made. */
uint64_t placer_disk_bytes(uint64_t size);
struct disk_amount placer_made(const struct placer *placer);
