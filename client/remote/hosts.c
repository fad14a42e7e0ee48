#include "client/remote/hosts.h"

#include "auth/host_url.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/state_file.h"

/* The file, while it is read or changed. The first host of the list is the default. */
struct roster {
    const char *state;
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
    roster->state = state;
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

static bool load_host(const struct roster *roster, size_t place, struct host *out,
                      struct error *err) {
    const json_t *entry = json_array_get(roster->hosts, place);
    const char *name = json_get_text(entry, "name");
    const char *url = json_get_text(entry, "url");
    const char *pin = json_get_text(entry, "pin");
    const char *token = json_get_text(entry, "token");
    struct addresses *addresses = NULL;
    /* libcurl takes any key if it has no pin, and reads one of another form as a file's name. */
    if (!name || !token || !text_starts_with(url, "https://") || !text_starts_with(pin, "sha256//"))
        return error_set(err, ERROR_CORRUPT_STATE, "%s is damaged; join the host again",
                         roster->path);
    if (!addresses_load(roster->state, url, pin, &addresses, err))
        return false;
    *out =
        (struct host){text_copy(name), text_copy(url), text_copy(pin), text_copy(token), addresses};
    return true;
}

/* Adds none for a damaged entry. */
static void list_urls(const struct roster *roster, size_t place, struct string_list *out) {
    AUTO_HOST struct host host = {0};
    if (load_host(roster, place, &host, &(struct error){0}))
        addresses_list(host.addresses, out);
}

static size_t place_by_address(const struct roster *roster, const char *url) {
    for (size_t i = 0; i < json_array_size(roster->hosts); i++) {
        AUTO_STRINGS struct string_list urls = {0};
        list_urls(roster, i, &urls);
        if (string_list_has(&urls, url))
            return i;
    }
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
        *place = place_by_address(roster, name);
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
    addresses_free(host->addresses);
    *host = (struct host){0};
}

bool hosts_find(const char *state, const char *name, struct host *out, struct error *err) {
    AUTO_ROSTER struct roster roster = {.lock = -1};
    size_t place = 0;
    return roster_read(&roster, state, err) && roster_find(&roster, name, &place, err) &&
           load_host(&roster, place, out, err);
}

bool hosts_list(const char *state, json_t **out, struct error *err) {
    AUTO_ROSTER struct roster roster = {.lock = -1};
    if (!roster_read(&roster, state, err))
        return false;
    for (size_t i = 0; i < json_array_size(roster.hosts); i++) {
        json_t *entry = json_array_get(roster.hosts, i);
        AUTO_STRINGS struct string_list urls = {0};
        list_urls(&roster, i, &urls);
        if (urls.count > 0)
            json_object_set_new(entry, "url", json_text(urls.items[0]));
        json_object_set_new(entry, "urls", json_from_strings(&urls));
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
    AUTO_STRINGS struct string_list urls = {0};
    string_list_add(&urls, invite->url);
    string_list_add_all(&urls, &invite->other_urls);
    *out = (struct host){name ? text_copy(name) : name_after_address(invite->url),
                         text_copy(invite->url), text_copy(invite->pin), text_copy(invite->token),
                         addresses_new(&urls)};
    return true;
}

/* It was first given the same address, or it has the same key and an address in common. A private
 * address alone says little: two homes may well use the same one. */
static bool is_same_host(const struct roster *roster, size_t place, const struct host *host) {
    AUTO_HOST struct host earlier = {0};
    if (!load_host(roster, place, &earlier, &(struct error){0}))
        return place == place_of(roster, "url", host->url);
    AUTO_FREE char *first = addresses_first_given(earlier.addresses);
    AUTO_STRINGS struct string_list theirs = {0};
    AUTO_STRINGS struct string_list ours = {0};
    addresses_list(earlier.addresses, &theirs);
    addresses_list(host->addresses, &ours);
    for (size_t i = 0; i < ours.count && text_equal(earlier.pin, host->pin); i++)
        if (string_list_has(&theirs, ours.items[i]))
            return true;
    return text_equal_any_case(first, host->url);
}

/* Finds the entry that a host replaces: the same host, or its namesake that has moved. */
static bool find_earlier(const struct roster *roster, const struct host *host, size_t *place,
                         struct error *err) {
    size_t namesake = place_of(roster, "name", host->name);
    *place = NOT_JOINED;
    for (size_t i = 0; i < json_array_size(roster->hosts); i++)
        if ((*place == NOT_JOINED || i == namesake) && is_same_host(roster, i, host))
            *place = i;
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

/* A host that has moved away may still be known by this one's address. */
static void choose_identity(const struct roster *roster, const json_t *earlier, struct host *host) {
    AUTO_FREE char *address = text_copy(host->url);
    if (text_starts_with(json_get_text(earlier, "url"), "https://")) {
        text_replace(&host->url, json_get_text(earlier, "url"));
        return;
    }
    for (int number = 2; place_of(roster, "url", host->url) != NOT_JOINED; number++) {
        free(host->url);
        host->url = text_format("%s#%d", address, number);
    }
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
    choose_identity(&roster, earlier, host);
    out->key_changed = earlier && !text_equal(json_get_text(earlier, "pin"), host->pin);
    out->is_default = place == 0 || json_array_size(roster.hosts) == 0;

    json_t *entry =
        json_pack("{so so so so}", "name", json_text(host->name), "url", json_text(host->url),
                  "pin", json_text(host->pin), "token", json_text(host->token));
    if (earlier)
        json_array_set_new(roster.hosts, place, entry);
    else
        json_array_append_new(roster.hosts, entry);
    return addresses_store(host->addresses, state, host->url, host->pin, err) &&
           roster_save(&roster, err);
}

bool hosts_set_urls(const char *state, const char *name, const char *typed, struct error *err) {
    AUTO_HOST struct host host = {0};
    AUTO_STRINGS struct string_list urls = {0};
    if (!hosts_find(state, name, &host, err))
        return false;
    AUTO_FREE char *first = addresses_first_given(host.addresses);
    struct authority old;
    if (!host_urls_read(typed, host_url_split(first, &old) ? old.port : 0, &urls, err))
        return false;
    addresses_give(host.addresses, &urls);
    return addresses_store(host.addresses, state, host.url, host.pin, err);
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
    const char *url = json_get_text(entry, "url");
    return roster_save(&roster, err) &&
           (put_first || !url || addresses_store(NULL, state, url, NULL, err));
}

bool hosts_set_default(const char *state, const char *name, struct error *err) {
    return take_out(state, name, true, err);
}

bool hosts_remove(const char *state, const char *name, struct error *err) {
    return take_out(state, name, false, err);
}
