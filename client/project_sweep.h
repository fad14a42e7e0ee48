/* client/project_sweep.h: clears away the state of projects whose folders are gone, and downloads
 * that nobody has come back to. */
#pragma once

#include <stdbool.h>

/* Of the files in which a project keeps an unfinished download. */
#define PART_ENDING ".part"

/* State that may hold unapplied edits stays, as does any that can't be read. */
void project_sweep(const char *state);
/* The same, after a project's first run and otherwise once an hour. */
void project_sweep_if_due(const char *state, bool after_first_run);
