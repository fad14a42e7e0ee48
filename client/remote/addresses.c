#include "client/remote/addresses.h"

#include "auth/host_url.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/state_file.h"
#include "gateway/proxy/address_guard.h"

struct addresses {
    pthread_mutex_t mutex;
    struct string_list given;
    struct string_list learnt;
    /* NULL until one has answered. */
    char *last;
    /* Whose they are, and where changes go. NULL for a host that is not joined yet. */
    char *state;
    char *url;
    char *pin;
};

/* The file, locked for a change. */
struct book {
    char *path;
    json_t *file;
    int lock;
};

#define AUTO_BOOK AUTO(book_close)

static void book_close(struct book *book) {
    free(book->path);
    json_decref(book->file);
    cleanup_close(&book->lock);
}

/* A damaged file reads as an empty one: each host still has its first address. */
static bool book_read(struct book *book, const char *state, struct error *err) {
    book->path = path_join(state, "client/addresses.json");
    if (!state_file_load(book->path, &book->file, err)) {
        if (err->code != ERROR_CORRUPT_STATE)
            return false;
        book->file = json_object();
    }
    if (!json_is_object(json_object_get(book->file, "hosts")))
        json_object_set_new(book->file, "hosts", json_object());
    return true;
}

static bool book_lock(struct book *book, const char *state, struct error *err) {
    AUTO_FREE char *path = path_join(state, "client/addresses.lock");
    book->lock = os_open(path, OPEN_UPDATE);
    if (book->lock < 0 || !os_lock(book->lock, true))
        return error_system(err, "cannot lock %s", path);
    return book_read(book, state, err);
}

static json_t *entry_of(const struct book *book, const char *url, const char *pin) {
    json_t *entry = json_object_get(json_object_get(book->file, "hosts"), url);
    return text_equal(json_get_text(entry, "pin"), pin) ? entry : NULL;
}

/* A host must not send its peers to their own loopback, or to a cloud's metadata service. */
static bool is_elsewhere(const char *host) {
    struct ip_address address;
    if (ip_parse(host, &address))
        return ip_is_private(&address) || !address_guard(&address, NULL, 0);
    return !host_looks_numeric(host) && !host_is_loopback(host) &&
           !text_ends_with(host, ".localhost");
}

static void read_urls(const json_t *urls, bool only_elsewhere, struct string_list *out) {
    for (size_t i = 0; i < json_array_size(urls) && out->count < HOST_URLS_MOST; i++) {
        const char *url = json_string_value(json_array_get(urls, i));
        struct authority authority;
        if (host_url_split(url, &authority) && (!only_elsewhere || is_elsewhere(authority.host)))
            string_list_adopt(out, host_url_make(authority.host, authority.port));
    }
}

struct addresses *addresses_new(const struct string_list *given) {
    struct addresses *addresses = memory_alloc(sizeof *addresses);
    pthread_mutex_init(&addresses->mutex, NULL);
    string_list_add_all(&addresses->given, given);
    return addresses;
}

bool addresses_load(const char *state, const char *url, const char *pin, struct addresses **out,
                    struct error *err) {
    AUTO_BOOK struct book book = {.lock = -1};
    if (!book_read(&book, state, err))
        return false;
    const json_t *entry = entry_of(&book, url, pin);
    AUTO_STRINGS struct string_list given = {0};
    read_urls(json_object_get(entry, "given"), false, &given);
    if (given.count == 0)
        string_list_add(&given, url);
    struct addresses *addresses = *out = addresses_new(&given);
    read_urls(json_object_get(entry, "learnt"), true, &addresses->learnt);
    addresses->last = text_copy(json_get_text(entry, "last"));
    addresses->state = text_copy(state);
    addresses->url = text_copy(url);
    addresses->pin = text_copy(pin);
    return true;
}

void addresses_free(struct addresses *addresses) {
    if (!addresses)
        return;
    string_list_free(&addresses->given);
    string_list_free(&addresses->learnt);
    free(addresses->last);
    free(addresses->state);
    free(addresses->url);
    free(addresses->pin);
    pthread_mutex_destroy(&addresses->mutex);
    free(addresses);
}

static json_t *to_entry(const struct addresses *addresses, const char *pin) {
    return json_pack("{so so so so}", "pin", json_text(pin), "given",
                     json_from_strings(&addresses->given), "learnt",
                     json_from_strings(&addresses->learnt), "last", json_text(addresses->last));
}

bool addresses_store(struct addresses *addresses, const char *state, const char *url,
                     const char *pin, struct error *err) {
    AUTO_BOOK struct book book = {.lock = -1};
    if (!book_lock(&book, state, err))
        return false;
    json_t *hosts = json_object_get(book.file, "hosts");
    if (addresses)
        json_object_set_new(hosts, url, to_entry(addresses, pin));
    else
        json_object_del(hosts, url);
    return state_file_save(book.path, book.file, SURVIVE_POWER_CUT, err);
}

/* Stores one field, since another command may have changed the others. If this fails, the next
 * command only has to race again. */
static bool store_field(const struct addresses *addresses, const char *field) {
    AUTO_BOOK struct book book = {.lock = -1};
    struct error ignored;
    if (!addresses->state || !book_lock(&book, addresses->state, &ignored))
        return false;
    AUTO_JSON json_t *ours = to_entry(addresses, addresses->pin);
    json_t *entry = entry_of(&book, addresses->url, addresses->pin);
    if (entry)
        json_object_set(entry, field, json_object_get(ours, field));
    else
        json_object_set(json_object_get(book.file, "hosts"), addresses->url, ours);
    return state_file_save(book.path, book.file, SURVIVE_POWER_CUT, &ignored);
}

bool addresses_list(struct addresses *addresses, struct string_list *out) {
    LOCK_SCOPE(&addresses->mutex);
    const char *last = addresses->last;
    bool known = last && (string_list_has(&addresses->given, last) ||
                          string_list_has(&addresses->learnt, last));
    if (known)
        string_list_add(out, last);
    string_list_add_all_new(out, &addresses->given);
    string_list_add_all_new(out, &addresses->learnt);
    return known;
}

char *addresses_current(struct addresses *addresses) {
    AUTO_STRINGS struct string_list all = {0};
    addresses_list(addresses, &all);
    return text_copy(all.count > 0 ? all.items[0] : addresses->url);
}

char *addresses_first_given(struct addresses *addresses) {
    return text_copy(addresses->given.items[0]);
}

void addresses_give(struct addresses *addresses, const struct string_list *given) {
    string_list_free(&addresses->given);
    string_list_add_all(&addresses->given, given);
    text_replace(&addresses->last, NULL);
}

void addresses_note_answer(struct addresses *addresses, const char *url) {
    LOCK_SCOPE(&addresses->mutex);
    if (text_equal(addresses->last, url))
        return;
    text_replace(&addresses->last, url);
    store_field(addresses, "last");
}

void addresses_learn(struct addresses *addresses, const json_t *urls) {
    if (!json_is_array(urls))
        return;
    struct string_list told = {0};
    read_urls(urls, true, &told);
    LOCK_SCOPE(&addresses->mutex);
    AUTO_FREE char *before = string_list_join(&addresses->learnt, " ");
    AUTO_FREE char *after = string_list_join(&told, " ");
    string_list_free(&addresses->learnt);
    addresses->learnt = told;
    if (!text_equal(before, after))
        store_field(addresses, "learnt");
}
