/* server/run/home_record.h: what a workspace's folder notes of its home and its last setup.
 * A record that is missing or damaged reads as empty, and setup runs again. A newer one is refused.
 */
#pragma once

#include "base/json.h"

struct home_record {
    /* What the home takes on disk. */
    uint64_t bytes;
    /* Stands for the last setup that succeeded, or is NULL. */
    char *setup;
    /* What its run gave as setup_inputs, or NULL; and when it ended, since 1970. */
    json_t *inputs;
    int64_t ended_ms;
    /* The names that setup made, at the top of the home and of the project. */
    struct string_list in_home;
    struct string_list in_project;
};

#define AUTO_HOME_RECORD AUTO(home_record_free)

MUST_CHECK bool home_record_load(const char *workspace, struct home_record *out, struct error *err);
MUST_CHECK bool home_record_save(const char *workspace, const struct home_record *record,
                                 struct error *err);
void home_record_free(struct home_record *record);

uint64_t home_record_bytes(const char *workspace);
/* For when the tree is replaced, and with it what setup put there. */
MUST_CHECK bool home_record_forget_setup(const char *workspace, struct error *err);
