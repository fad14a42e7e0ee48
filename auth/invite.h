/* auth/invite.h: one string that tells a peer where the host is, its key, and the peer's token. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

struct invite {
    /* "https://host:port", with no final slash. */
    char *url;
    char *pin;
    char *token;
};

#define AUTO_INVITE AUTO(invite_free)

/* The fields are well formed: the URL as above, the pin from an identity. */
char *invite_encode(const struct invite *invite);
/* Takes it as a chat program leaves it: wrapped, quoted or padded. Tells a cut one by its sum. */
MUST_CHECK bool invite_decode(const char *text, struct invite *out, struct error *err);
void invite_free(struct invite *invite);
