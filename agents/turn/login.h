/* agents/turn/login.h: lends the host's login to a room, and keeps the two in step.
 * A refresh token works once. Whoever uses it, the owner or any run, the others need the new one
 * at once, so each run compares its copy with the host's file all the while. */
#pragma once

#include "agents/descriptor/descriptor.h"

struct login;

/* Whether the host is signed in; the error says how to be. */
MUST_CHECK bool login_check(const struct agent *agent, struct error *err);

/* Adds the tokens that the host's login has now, if it is signed in. */
void login_list_secrets(const struct agent *agent, struct string_list *secrets);

/* Writes the login into `home`. Every token that is ever seen is added to `secrets`.
 * It borrows what it is given. */
MUST_CHECK bool login_lend(const struct agent *agent, const char *state, const char *home,
                           struct string_list *secrets, struct login **out, struct error *err);
/* Passes a refreshed token from the room to the host, or the other way. After a failure the next
 * call tries again. Accepts NULL. */
bool login_sync(struct login *login, struct error *err);
/* Accepts NULL. */
void login_free(struct login *login);
