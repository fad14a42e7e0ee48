/* client/remote/isolation_info.h: an isolation report as a host gives it. */
#pragma once

#include "base/json.h"

struct control_info {
    bool is_off;
    const char *enforced;
};

/* The texts are borrowed from the JSON, and NULL where it has none. */
struct isolation_info {
    const char *level;
    const char *mechanism;
    const char *preset;
    struct control_info network;
    struct control_info web_search;
    struct control_info edits;
    struct control_info shell;
};

struct isolation_info isolation_info_read(const json_t *json);
