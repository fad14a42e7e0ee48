/* server/reach/ssh_log.h: reads from what OpenSSH prints how a tunnel fares. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum ssh_trouble {
    SSH_NO_TROUBLE,
    SSH_LOGIN_REFUSED,
    SSH_SERVER_UNKNOWN,
    SSH_SERVER_KEY_CHANGED,
    SSH_FORWARDING_FORBIDDEN,
    SSH_PORT_REFUSED,
};

/* Set the port, and zero the rest. */
struct ssh_log {
    /* The one that is asked of the server. Forwardings from the user's settings do not count. */
    uint16_t port;
    bool is_forwarding;
    /* The first that was seen. */
    enum ssh_trouble trouble;
    /* The last line that was meant for people, in printable ASCII. */
    char last_words[200];

    bool forwarding_is_forbidden;
    char line[512];
    size_t length;
};

/* Takes standard error, at the log level DEBUG1, in pieces of any size. */
void ssh_log_add(struct ssh_log *log, const char *bytes, size_t size);
