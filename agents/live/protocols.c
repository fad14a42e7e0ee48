#include "agents/live/protocols.h"

const struct protocol *const protocols[] = {&protocol_acp, &protocol_claude, &protocol_codex, NULL};

const struct protocol *protocol_find(const char *name) {
    for (size_t i = 0; protocols[i]; i++)
        if (text_equal(protocols[i]->name, name))
            return protocols[i];
    return NULL;
}
