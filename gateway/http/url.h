/* gateway/http/url.h: where an http or https URL points. */
#pragma once

#include "policy/host_rule.h"

struct url {
    bool secure;
    /* The port is never 0. */
    struct authority authority;
    /* What follows the authority; it points into the text and may be empty. */
    const char *rest;
};

MUST_CHECK bool url_parse(const char *text, struct url *out);
