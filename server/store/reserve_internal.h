/* server/store/reserve_internal.h: files that hold room on the disk for the database, so that a
 * peer can be shut out and the server started whoever has filled it. */
#pragma once

#include <stdbool.h>

/* Frees one piece: room for a few changes, and an inode. False if none is left. */
bool reserve_spend(const char *state);
/* Whether the disk may lack the room for a change. */
bool reserve_is_needed(const char *state);
/* Makes the pieces that are missing, if the disk has room to spare. */
void reserve_refill(const char *state);
