/* auth/invite.h: one string that tells a peer where the host is, its key, and the peer's token. */
#pragma once

#include "base/string_list.h"

struct invite {
    /* "https://host:port", with no final slash. */
    char *url;
    char *pin;
    char *token;
    /* More addresses of the same host, of the same form. */
    struct string_list other_urls;
};

#define AUTO_INVITE AUTO(invite_free)

/* The fields are well formed: the URL as above, the pin from an identity. */
char *invite_encode(const struct invite *invite);
/* Takes it as a chat program leaves it: wrapped, quoted or padded. Tells a cut one by its sum. */
MUST_CHECK bool invite_decode(const char *text, struct invite *out, struct error *err);
void invite_free(struct invite *invite);
