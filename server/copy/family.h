/* server/copy/family.h: counts once the disk space that copies of a large workspace share.
 *
 * A family is the copies that have one base. Each has a hard link to a file that gives the space,
 * so the number of links is the number of members, and each is charged an equal part. */
#pragma once

#include "server/store/store.h"

/* All of these take a workspace's folder. */

bool family_has(const char *folder);
/* Its part of the space; 0 if it has no family. */
uint64_t family_charge(const char *folder);
/* The rest of it. */
uint64_t family_charge_of_others(const char *folder);

MUST_CHECK bool family_found(const char *folder, uint64_t bytes, struct error *err);
/* These two change what the store has for the other members. */
MUST_CHECK bool family_join(struct store *store, const char *folder, const char *member,
                            struct error *err);
void family_leave(struct store *store, const char *folder);
