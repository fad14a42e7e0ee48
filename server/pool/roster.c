#include "server/pool/roster.h"

#include "base/text.h"
#include "server/store/log.h"
#include "server/store/pool/directory.h"
#include "server/store/pool/hosts.h"

static void copy_fields(json_t *to, const json_t *from, const char *const *names) {
    for (; *names; names++) {
        json_t *value = json_object_get(from, *names);
        json_object_set(to, *names, value ? value : json_null());
    }
}

static json_t *describe_host(const json_t *host) {
    static const char *const own[] = {"id", "name", "version", "own", "seen_ms", NULL};
    static const char *const lasting[] = {"url", "isolation", NULL};
    static const char *const load[] = {"running", "waiting", "runs_at_once", NULL};
    const json_t *report = json_object_get(host, "report");
    const char *readiness = json_get_text(report, "readiness");
    const char *state = json_get_text(host, "state");
    bool is_up = text_equal(state, "up");
    json_t *row = json_pack("{ss}", "state",
                            is_up                          ? (readiness ? readiness : "starting")
                            : text_equal(state, "stopped") ? state
                                                           : "silent");
    copy_fields(row, host, own);
    copy_fields(row, report, lasting);
    copy_fields(row, is_up ? report : NULL, load);
    return row;
}

bool roster_describe(struct store *store, json_t **out, struct error *err) {
    AUTO_STRINGS struct string_list urls = {0};
    AUTO_JSON json_t *hosts = NULL;
    if (!hosts_own_id(store)) {
        *out = json_null();
        return true;
    }
    if (!directory_urls(store, &urls, err) || !hosts_of_pool(store, &hosts, err))
        return false;
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(hosts); i++)
        json_array_append_new(rows, describe_host(json_array_get(hosts, i)));
    *out = json_pack("{so so}", "urls", json_from_strings(&urls), "hosts", rows);
    return true;
}

bool roster_forget(struct store *store, const char *typed, struct error *err) {
    AUTO_JSON json_t *hosts = NULL;
    if (!hosts_of_pool(store, &hosts, err))
        return false;
    const json_t *found = NULL;
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        if (!text_equal_any_case(json_get_text(host, "name"), typed) &&
            !text_starts_with_any_case(json_get_text(host, "id"), typed))
            continue;
        if (found)
            return error_set(err, ERROR_USAGE,
                             "%.100s fits several hosts; give the id that `guestroom pool` shows",
                             typed);
        found = host;
    }
    if (!found)
        return error_set(err, ERROR_NOT_FOUND,
                         "the pool has no host \"%.100s\"; `guestroom pool` lists them", typed);
    if (text_equal(json_get_text(found, "state"), "up"))
        return error_set(err, ERROR_CONFLICT,
                         "%s is up; stop it first, with `guestroom drain` on its machine", typed);
    if (!directory_remove_host(store, json_get_text(found, "id"), err))
        return false;
    log_add(store, "server", NULL, NULL, "host %s was forgotten", json_get_text(found, "name"));
    return true;
}
