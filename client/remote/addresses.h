/* client/remote/addresses.h: where one host may be found. Safe from any thread.
 *
 * Some addresses were given, by an invite or by hand, and stay. Others were learnt from the host,
 * and are replaced each time it tells of them. One of them all answered last. They are kept apart
 * from hosts.json, so that a change of network never rewrites the file that holds the tokens. */
#pragma once

#include "base/json.h"

struct addresses;

/* `given` has at least one URL. Nothing is stored until addresses_store. */
struct addresses *addresses_new(const struct string_list *given);
/* Those of the host whose identity is `url`, which is its only address if none are stored. Later
 * changes are stored as they happen. */
MUST_CHECK bool addresses_load(const char *state, const char *url, const char *pin,
                               struct addresses **out, struct error *err);
/* Takes the place of what is stored for that host. NULL leaves nothing. */
MUST_CHECK bool addresses_store(struct addresses *addresses, const char *state, const char *url,
                                const char *pin, struct error *err);
/* Accepts NULL. */
void addresses_free(struct addresses *addresses);

/* Adds each once, the one to try first at the front. Returns whether that one answered last. */
bool addresses_list(struct addresses *addresses, struct string_list *out);
/* The one to try first. */
char *addresses_current(struct addresses *addresses);
char *addresses_first_given(struct addresses *addresses);

/* Replaces those that were given, and forgets which answered last. Before other threads use it. */
void addresses_give(struct addresses *addresses, const struct string_list *given);
void addresses_note_answer(struct addresses *addresses, const char *url);
/* From the host's list of "urls". Leaves out what can't be another machine's address. */
void addresses_learn(struct addresses *addresses, const json_t *urls);
