/* cli/host/layer.h: what `policy` and `limit` have in common. Each edits one layer of settings:
 * the host's, or with --peer that peer's. */
#pragma once

#include "cli/command.h"
#include "server/store/settings.h"

/* "default" and "inherit" are null, which takes a setting back; other text stays text. */
json_t *layer_value(const char *typed);

/* *change starts empty, or with --reset takes back all of the layer; *kept is what that leaves. */
MUST_CHECK bool layer_begin_change(const struct invocation *call, struct store *store,
                                   enum layer_kind kind, json_t **change, json_t **kept,
                                   struct error *err);
/* Says what the peer has of its own or, for the host, which peers differ. */
MUST_CHECK bool layer_print_overrides(const struct invocation *call, struct store *store,
                                      enum layer_kind kind, struct error *err);
