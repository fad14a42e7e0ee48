#include "server/reach/ssh_log.h"

#include "base/cleanup.h"
#include "base/text.h"

static enum ssh_trouble trouble_in(const struct ssh_log *log, const char *line) {
    AUTO_FREE char *refusal = text_format("port forwarding failed for listen port %u", log->port);
    if (text_ends_with(line, refusal))
        return log->forwarding_is_forbidden ? SSH_FORWARDING_FORBIDDEN : SSH_PORT_REFUSED;
    if (strstr(line, "Permission denied (") || strstr(line, "Too many authentication failures"))
        return SSH_LOGIN_REFUSED;
    if (strstr(line, "REMOTE HOST IDENTIFICATION HAS CHANGED"))
        return SSH_SERVER_KEY_CHANGED;
    return strstr(line, "Host key verification failed") ? SSH_SERVER_UNKNOWN : SSH_NO_TROUBLE;
}

static void read_line(struct ssh_log *log, const char *line) {
    if (text_starts_with(line, "debug")) {
        AUTO_FREE char *success =
            text_format("remote forward success for: listen *:%u,", log->port);
        log->is_forwarding |= strstr(line, success) != NULL;
        log->forwarding_is_forbidden |=
            strstr(line, "Remote: Server has disabled port forwarding") ||
            strstr(line, "Remote: port forwarding refused");
        return;
    }
    if (log->trouble == SSH_NO_TROUBLE)
        log->trouble = trouble_in(log, line);
    bool is_summary =
        text_starts_with(line, "Transferred:") || text_starts_with(line, "Bytes per second:") ||
        text_starts_with(line, "Authenticated to") || text_starts_with(line, "OpenSSH_");
    if (*line && !is_summary)
        text_store(log->last_words, sizeof log->last_words, line);
}

void ssh_log_add(struct ssh_log *log, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '\n') {
            log->line[log->length] = '\0';
            read_line(log, log->line);
            log->length = 0;
        } else if (bytes[i] >= ' ' && bytes[i] <= '~' && log->length + 1 < sizeof log->line) {
            log->line[log->length++] = bytes[i];
        }
    }
}
