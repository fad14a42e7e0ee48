/* agents/live/protocols.h: the ways in which a CLI can be talked with. */
#pragma once

#include "agents/live/dialogue.h"

extern const struct protocol protocol_acp, protocol_claude, protocol_codex;

/* Ends with NULL. */
extern const struct protocol *const protocols[];

/* NULL for an unknown name. */
const struct protocol *protocol_find(const char *name);
