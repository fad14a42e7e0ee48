/* agents/descriptor/descriptor.h: a descriptor that has been checked, for use within agents/.
 * docs/adding-an-agent.md says what each field means. */
#pragma once

#include "agents/agent.h"
#include "agents/dialects/dialect.h"

struct agent {
    struct agent_info info;
    char *name;
    const struct dialect *dialect;
    json_t *descriptor;
    /* Its sections, each borrowed from it and NULL if left out. */
    json_t *program;
    json_t *key;
    json_t *login;
    json_t *launch;
    json_t *live;
};

/* Takes the text as any editor saves it. The error names the field, but not the file. */
MUST_CHECK bool descriptor_parse(const char *name, const char *bytes, size_t size,
                                 struct agent **out, struct error *err);
