/* server/admin/sessions.h: the browsers that are signed in to the settings page.
 * They live in memory, so a token is worthless to a program that takes the port after the server.
 * Safe from any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_SESSIONS = 32, SESSION_IDLE_MS = 12 * 60 * 60 * 1000 };

struct sessions *sessions_new(void);
void sessions_free(struct sessions *sessions);

/* Returns the new token. If there is no room, the session that has been idle longest ends. */
char *sessions_begin(struct sessions *sessions, int64_t now_ms);
/* Whether the token, which may be NULL, is that of a session; if so it is no longer idle. */
bool sessions_use(struct sessions *sessions, const char *token, int64_t now_ms);
void sessions_end(struct sessions *sessions, const char *token);
