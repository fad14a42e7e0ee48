/* gateway/model/call_fields.h: what each field of a model call stands for, in every dialect.
 * A test holds these tables to the vendors' SDKs. Names are compared loosely, as servers do. */
#pragma once

#include <stdbool.h>

enum field_role {
    /* Nothing by itself, but what it holds is judged in turn. */
    FIELD_PLAIN,
    /* The caller's own: a schema, a tool call's arguments or a label. It is not looked into. */
    FIELD_DATA,
    /* These are the caller's own only in a local tool, a tool call and a past fallback. */
    FIELD_PARAMETERS,
    FIELD_INPUT,
    FIELD_HOP,
    /* It has a "type" that looks like a tool's, and declares none. */
    FIELD_SETTING,
    /* One or a list of them. */
    FIELD_MODELS,
    FIELD_TOOLS,
    FIELD_PLUGINS,
    /* One tool, without which its holder means nothing. */
    FIELD_TOOL,
    /* It switches on a hosted tool. */
    FIELD_HOSTED,
    FIELD_SEARCH,
    /* It refers to settings at the provider, which may hold any model or tool. */
    FIELD_STORED,
};

/* At any depth. */
enum field_role call_field_role(const char *name);
/* Whether we know what this field does at the top of a call. */
bool call_field_is_known(const char *name);
