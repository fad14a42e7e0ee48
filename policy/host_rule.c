#include "policy/host_rule.h"

#include "base/os/socket.h"
#include "base/text.h"

static const char digits[] = "0123456789";

static bool holds_only(const char *text, const char *allowed) {
    return text[strspn(text, allowed)] == '\0';
}

static bool port_parse(const char *text, uint16_t *out) {
    unsigned long number = holds_only(text, digits) ? strtoul(text, NULL, 10) : 0;
    *out = (uint16_t)number;
    return number >= 1 && number <= UINT16_MAX;
}

static bool is_name(const char *host) {
    return *host != '\0' && *host != '.' && !text_ends_with(host, ".") && !strstr(host, "..") &&
           holds_only(host, "abcdefghijklmnopqrstuvwxyz0123456789-_.");
}

/* Cuts the port off `text`, and returns the host, or NULL. */
static char *split_port(char *text, uint16_t *port) {
    char *end = strchr(text, ':');
    if (*text == '[') {
        end = strchr(++text, ']');
        if (!end)
            return NULL;
        *end++ = '\0';
        if (!strchr(text, ':'))
            return NULL;
    } else if (!end || strchr(end + 1, ':')) {
        return text;
    }
    if (*end != '\0' && (*end != ':' || !port_parse(end + 1, port)))
        return NULL;
    *end = '\0';
    return text;
}

bool authority_parse(const char *text, struct authority *out) {
    AUTO_FREE char *copy = text_lower(text_copy(text));
    uint16_t port = 0;
    char *host = split_port(copy, &port);
    if (!host || strlen(host) >= sizeof out->host)
        return false;
    if (text_ends_with(host, "."))
        host[strlen(host) - 1] = '\0';

    struct ip_address address;
    if (ip_parse(host, &address))
        text_store(out->host, sizeof out->host, ip_show(&address).text);
    else if (is_name(host))
        text_store(out->host, sizeof out->host, host);
    else
        return false;
    out->port = port;
    return true;
}

char *authority_to_text(const struct authority *authority) {
    AUTO_FREE char *host = strchr(authority->host, ':') ? text_format("[%s]", authority->host)
                                                        : text_copy(authority->host);
    return authority->port ? text_format("%s:%u", host, (unsigned)authority->port) : STEAL(host);
}

bool host_looks_numeric(const char *host) {
    const char *dot = strrchr(host, '.');
    const char *last = dot ? dot + 1 : host;
    return strchr(host, ':') || holds_only(last, digits) ||
           (text_starts_with(last, "0x") && holds_only(last + 2, "0123456789abcdef"));
}

/* Leaves only the authority of a pasted URL. */
static char *strip_url(char *text) {
    char *scheme_end = strstr(text, "://");
    if (scheme_end)
        text = scheme_end + 3;
    text[strcspn(text, "/?#")] = '\0';
    char *user_end = strrchr(text, '@');
    return user_end ? user_end + 1 : text;
}

static bool is_address_range(const char *text) {
    const char *slash = strchr(text, '/');
    if (!slash || slash[1] == '\0' || !holds_only(slash + 1, digits))
        return false;
    AUTO_FREE char *before = text_copy_part(text, (size_t)(slash - text));
    struct ip_address address;
    return ip_parse(before, &address);
}

static bool refuse(const char *typed, const char *advice, struct error *err) {
    return error_set(err, ERROR_BAD_REQUEST, "\"%s\" is not a host to allow; %s", typed, advice);
}

bool host_rule_parse(const char *typed, char **out, struct error *err) {
    AUTO_FREE char *copy = text_trim(text_copy(typed));
    if (is_address_range(copy))
        return refuse(typed, "list each address of the range on its own", err);
    const char *text = strip_url(copy);
    if (text_equal(text, "*"))
        return refuse(typed, "to allow every public host, turn the network on", err);

    size_t wildcard = text_starts_with(text, "*.") ? 2 : text_starts_with(text, ".");
    struct authority authority;
    if (!authority_parse(text + wildcard, &authority))
        return refuse(typed,
                      "give one ASCII name or address, with a port from 1 to 65535 if any, such "
                      "as pypi.org, *.github.com or 10.0.0.5:8080",
                      err);
    struct ip_address address;
    if (host_looks_numeric(authority.host) && (wildcard || !ip_parse(authority.host, &address)))
        return refuse(typed, "write an address in full, such as 10.0.0.5", err);

    AUTO_FREE char *rule = authority_to_text(&authority);
    *out = text_format("%s%s", wildcard ? "*." : "", rule);
    return true;
}

static bool rule_allows(const char *rule, const char *host, uint16_t port) {
    bool wildcard = text_starts_with(rule, "*.");
    struct authority listed;
    if (!authority_parse(wildcard ? rule + 2 : rule, &listed) ||
        (listed.port != 0 && listed.port != port))
        return false;
    if (!wildcard)
        return text_equal(host, listed.host);
    AUTO_FREE char *ending = text_format(".%s", listed.host);
    return text_ends_with(host, ending);
}

bool host_rules_allow(const struct string_list *rules, const char *host, uint16_t port) {
    for (size_t i = 0; i < rules->count; i++)
        if (rule_allows(rules->items[i], host, port))
            return true;
    return false;
}
