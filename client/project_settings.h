/* client/project_settings.h: the one reader of a project's .guestroom.json.
 * A clone or an agent can write that file, so what would make more leave this machine holds only
 * once the peer has agreed to it. */
#pragma once

#include "base/json.h"
#include "client/project.h"

#define PROJECT_SETTINGS_FILE ".guestroom.json"

/* What the file leaves out is NULL or empty. */
struct project_settings {
    char *setup;
    char *check;
    /* An object, as policy/peer_variables.h has it. Never NULL once it is loaded. */
    json_t *env;
    /* These two hold only what was agreed to. */
    struct string_list includes;
    /* As --history takes it. */
    char *history;
    /* The rest of them, each as the flag that would do the same. */
    struct string_list not_agreed;
};

enum agreement {
    AGREED_BEFORE,
    /* To all that the file has now. This is remembered, so the project must be locked. */
    AGREED_NOW,
    /* The same, and nothing is written. */
    AGREED_FOR_A_LOOK,
};

/* A project without the file has no settings. The error names the line or the field. */
MUST_CHECK bool project_settings_load(const struct project *project, enum agreement agreement,
                                      struct project_settings *out, struct error *err);
/* Sets a variable from NAME=VALUE, over the file's. */
MUST_CHECK bool project_settings_set_variable(struct project_settings *settings,
                                              const char *assignment, struct error *err);
void project_settings_free(struct project_settings *settings);
