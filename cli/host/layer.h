/* cli/host/layer.h: what `policy` and `limit` have in common. Each edits one layer of settings:
 * the host's, or with --peer that peer's. */
#pragma once

#include "cli/command.h"
#include "server/store/settings.h"

/* "default" and "inherit" are null, which takes a setting back; other text stays text. */
json_t *layer_value(const char *typed);

/* Adds what the flags ask for to `change`. `kept` is the layer, or empty with --reset. */
typedef bool layer_flag_reader(const struct invocation *call, const json_t *kept, json_t *change,
                               struct error *err);
/* Applies --reset and the flags as one transaction. Where they ask for nothing, it only reads. */
MUST_CHECK bool layer_change(const struct invocation *call, struct store *store,
                             enum layer_kind kind, layer_flag_reader *read_flags,
                             struct error *err);
/* Says what the peer has of its own or, for the host, which peers differ. */
MUST_CHECK bool layer_print_overrides(const struct invocation *call, struct store *store,
                                      enum layer_kind kind, struct error *err);
