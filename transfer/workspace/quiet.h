/* transfer/workspace/quiet.h: lets a scan take the catalog's word for the folders in which nothing
 * has changed since the last one. */
#pragma once

#include "transfer/workspace/catalog.h"

#include "base/string_list.h"

enum quietness {
    FOLDER_DISTURBED,
    /* Its own entries are as the catalog has them. */
    FOLDER_QUIET,
    /* So is all below it, and no rule has a say there. */
    FOLDER_AT_REST,
};

/* An enum quietness for each record, from the paths of the folders that gave no notice. */
uint8_t *quiet_classify(const struct catalog *catalog, const struct string_list *paths);
/* Sets `present` for all that is below a folder. */
void quiet_mark_present(const struct catalog *catalog, const struct record *folder, bool *present);
