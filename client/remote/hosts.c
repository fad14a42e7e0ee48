#include "client/remote/hosts.h"

#include "base/memory.h"
#include "base/text.h"
#include "client/state_file.h"

/* The file, while it is read or changed. The first host of the list is the default. */
struct roster {
    char *path;
    json_t *file;
    json_t *hosts;
    int lock;
};

#define AUTO_ROSTER AUTO(roster_close)
#define NOT_JOINED SIZE_MAX

static void roster_close(struct roster *roster) {
    free(roster->path);
    json_decref(roster->file);
    cleanup_close(&roster->lock);
}

static bool roster_read(struct roster *roster, const char *state, struct error *err) {
    roster->path = path_join(state, "client/hosts.json");
    if (!state_file_load(roster->path, &roster->file, err))
        return false;
    if (!json_is_array(json_object_get(roster->file, "hosts")))
        json_object_set_new(roster->file, "hosts", json_array());
    roster->hosts = json_object_get(roster->file, "hosts");
    return true;
}

static bool roster_lock(struct roster *roster, const char *state, struct error *err) {
    AUTO_FREE char *folder = path_join(state, "client");
    AUTO_FREE char *path = path_join(folder, "hosts.lock");
    if (!folder_make(folder, err))
        return false;
    roster->lock = os_open(path, OPEN_UPDATE);
    if (roster->lock < 0 || !os_lock(roster->lock, true))
        return error_system(err, "cannot lock %s", path);
    return roster_read(roster, state, err);
}

static bool roster_save(const struct roster *roster, struct error *err) {
    return state_file_save(roster->path, roster->file, SURVIVE_POWER_CUT, err);
}

static size_t place_of(const struct roster *roster, const char *field, const char *value) {
    for (size_t i = 0; i < json_array_size(roster->hosts); i++)
        if (text_equal_any_case(json_get_text(json_array_get(roster->hosts, i), field), value))
            return i;
    return NOT_JOINED;
}

static bool roster_find(const struct roster *roster, const char *name, size_t *place,
                        struct error *err) {
    if (json_array_size(roster->hosts) == 0)
        return error_set(err, ERROR_NOT_FOUND,
                         "you have joined no host; ask its owner for an invite, then run: "
                         "guestroom join INVITE");
    *place = name ? place_of(roster, "name", name) : 0;
    if (*place == NOT_JOINED)
        *place = place_of(roster, "url", name);
    if (*place == NOT_JOINED)
        return error_set(err, ERROR_NOT_FOUND,
                         "you have joined no host named %s; `guestroom hosts` lists them", name);
    return true;
}

void host_free(struct host *host) {
    free(host->name);
    free(host->url);
    free(host->pin);
    memory_free(host->token);
    *host = (struct host){0};
}

bool hosts_find(const char *state, const char *name, struct host *out, struct error *err) {
    AUTO_ROSTER struct roster roster = {.lock = -1};
    size_t place = 0;
    if (!roster_read(&roster, state, err) || !roster_find(&roster, name, &place, err))
        return false;
    const json_t *entry = json_array_get(roster.hosts, place);
    const char *url = json_get_text(entry, "url");
    const char *pin = json_get_text(entry, "pin");
    const char *token = json_get_text(entry, "token");
    name = json_get_text(entry, "name");
    /* libcurl takes any key if it has no pin, and reads one of another form as a file's name. */
    if (!name || !token || !text_starts_with(url, "https://") || !text_starts_with(pin, "sha256//"))
        return error_set(err, ERROR_CORRUPT_STATE, "%s is damaged; join the host again",
                         roster.path);
    *out = (struct host){text_copy(name), text_copy(url), text_copy(pin), text_copy(token)};
    return true;
}

bool hosts_list(const char *state, json_t **out, struct error *err) {
    AUTO_ROSTER struct roster roster = {.lock = -1};
    if (!roster_read(&roster, state, err))
        return false;
    for (size_t i = 0; i < json_array_size(roster.hosts); i++) {
        json_t *entry = json_array_get(roster.hosts, i);
        json_object_del(entry, "token");
        json_object_set_new(entry, "default", json_boolean(i == 0));
    }
    *out = json_incref(roster.hosts);
    return true;
}

static char *name_after_address(const char *url) {
    const char *usual_port = ":7443";
    const char *address = url + strlen("https://");
    size_t left_off = text_ends_with(address, usual_port) ? strlen(usual_port) : 0;
    return text_copy_part(address, strlen(address) - left_off);
}

bool host_from_invite(const struct invite *invite, const char *name, struct host *out,
                      struct error *err) {
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";
    if (name && (*name == '\0' || *name == '-' || name[strspn(name, allowed)] != '\0'))
        return error_set(err, ERROR_USAGE,
                         "\"%s\" can't name a host; use letters, digits, '.', '-' and '_'", name);
    *out = (struct host){name ? text_copy(name) : name_after_address(invite->url),
                         text_copy(invite->url), text_copy(invite->pin), text_copy(invite->token)};
    return true;
}

/* Finds the entry that a host replaces: one at its address, or its namesake that has moved. */
static bool find_earlier(const struct roster *roster, const struct host *host, size_t *place,
                         struct error *err) {
    size_t namesake = place_of(roster, "name", host->name);
    *place = place_of(roster, "url", host->url);
    if (namesake == NOT_JOINED || namesake == *place)
        return true;
    const char *pin = json_get_text(json_array_get(roster->hosts, namesake), "pin");
    if (*place != NOT_JOINED || !text_equal(pin, host->pin))
        return error_set(err, ERROR_CONFLICT,
                         "another host is named %s; choose a name with --name, or first run: "
                         "guestroom hosts --remove %s",
                         host->name, host->name);
    *place = namesake;
    return true;
}

bool hosts_add(const char *state, struct host *host, bool rename, struct joined *out,
               struct error *err) {
    AUTO_ROSTER struct roster roster = {.lock = -1};
    size_t place = 0;
    if (!roster_lock(&roster, state, err) || !find_earlier(&roster, host, &place, err))
        return false;
    const json_t *earlier = json_array_get(roster.hosts, place);
    if (!rename && json_get_text(earlier, "name"))
        text_replace(&host->name, json_get_text(earlier, "name"));
    out->key_changed = earlier && !text_equal(json_get_text(earlier, "pin"), host->pin);
    out->is_default = place == 0 || json_array_size(roster.hosts) == 0;

    json_t *entry =
        json_pack("{so so so so}", "name", json_text(host->name), "url", json_text(host->url),
                  "pin", json_text(host->pin), "token", json_text(host->token));
    if (earlier)
        json_array_set_new(roster.hosts, place, entry);
    else
        json_array_append_new(roster.hosts, entry);
    return roster_save(&roster, err);
}

static bool take_out(const char *state, const char *name, bool put_first, struct error *err) {
    AUTO_ROSTER struct roster roster = {.lock = -1};
    size_t place = 0;
    if (!roster_lock(&roster, state, err) || !roster_find(&roster, name, &place, err))
        return false;
    AUTO_JSON json_t *entry = json_incref(json_array_get(roster.hosts, place));
    json_array_remove(roster.hosts, place);
    if (put_first)
        json_array_insert(roster.hosts, 0, entry);
    return roster_save(&roster, err);
}

bool hosts_set_default(const char *state, const char *name, struct error *err) {
    return take_out(state, name, true, err);
}

bool hosts_remove(const char *state, const char *name, struct error *err) {
    return take_out(state, name, false, err);
}
