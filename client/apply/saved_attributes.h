/* client/apply/saved_attributes.h: the attributes of what a plan replaced or removed, for whoever
 * reverses it. They lie beside its journal, in an edits file whose "before" versions hold them. */
#pragma once

#include "base/os/attributes.h"
#include "transfer/edits/edits_writer.h"

/* `journal` is the journal's path. */
MUST_CHECK bool saved_attributes_create(const char *journal, struct edits_writer **out,
                                        struct error *err);
/* `in_place` notes that the file is about to be written over, and not replaced. */
MUST_CHECK bool saved_attributes_add(struct edits_writer *saved, const char *path,
                                     const struct attributes *attributes, bool in_place,
                                     struct error *err);

/* *out stays NULL for a journal that has none, as those of version 0.1.0. */
MUST_CHECK bool saved_attributes_open(const char *journal, struct edits **out, struct error *err);
/* False if there are none for the path. `saved` and `in_place` may be NULL. */
bool saved_attributes_find(const struct edits *saved, const char *path, struct attributes *out,
                           bool *in_place);
