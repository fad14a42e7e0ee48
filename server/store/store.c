#include "server/store/store.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/disk.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/instance.h"
#include "server/store/pool_internal.h"
#include "server/store/reserve_internal.h"
#include "server/store/schema_internal.h"
#include "server/store/sql_internal.h"
#include "server/store/store_internal.h"

enum { CURRENT_FORMAT = COUNT_OF(schema_steps) };

static bool read_format(struct store *store, int64_t *out, struct error *err) {
    AUTO_JSON json_t *row = NULL;
    if (!sql_row(store, "SELECT user_version FROM pragma_user_version", NULL, &row, err))
        return false;
    *out = json_get_integer(row, "user_version");
    if (*out < 0 || *out > CURRENT_FORMAT)
        return error_set(err, ERROR_NEWER_FORMAT,
                         "%s was written by a newer guestroom (format %d; this one knows %d); "
                         "upgrade guestroom, or use another --home",
                         store->folder, (int)*out, CURRENT_FORMAT);
    return true;
}

/* SQLite does not wait for its lock here, and two first commands may start together. */
static bool use_write_ahead_log(struct store *store, struct error *err) {
    for (int waited = 0; !connection_run(store, "PRAGMA journal_mode = WAL", err); waited += 10) {
        if (sqlite3_errcode(store->database) != SQLITE_BUSY || waited > BUSY_WAIT_MS)
            return false;
        os_sleep_ms(10);
    }
    return true;
}

bool store_take_steps(struct store *store, struct error *err) {
    int64_t format = 0;
    if (!read_format(store, &format, err))
        return false;
    for (; format < CURRENT_FORMAT; format++)
        if (!connection_run(store, schema_steps[format], err))
            return false;
    AUTO_FREE char *finish = text_format("PRAGMA user_version = %d", CURRENT_FORMAT);
    return connection_run(store, finish, err);
}

static bool upgrade(struct store *store, struct error *err) {
    int64_t format = 0;
    if (!use_write_ahead_log(store, err) || !connection_run(store, "BEGIN IMMEDIATE", err) ||
        !read_format(store, &format, err))
        return false;
    /* It would go on, unable to record what its peers spend. */
    if (format > 0 && format < CURRENT_FORMAT && instance_is_running(store->folder))
        return error_set(err, ERROR_CONFLICT,
                         "an older guestroom is still serving from this folder; restart the "
                         "server, and this one will upgrade it");
    return store_take_steps(store, err) && connection_run(store, "COMMIT", err);
}

static bool open_database(struct store *store, struct error *err) {
    int64_t format = 0;
    return connection_open(store, err) && read_format(store, &format, err) &&
           (format == CURRENT_FORMAT || upgrade(store, err));
}

/* SQLite makes two files beside the database even to read it. */
static bool open_even_if_full(struct store *store, struct error *err) {
    enum { MOST_PIECES = 3 };
    for (int spent = 0; !open_database(store, err); spent++) {
        bool is_full = reserve_is_needed(store->folder) || os_disk(store->folder).free.inodes < 2;
        connection_close(store);
        store->database = NULL;
        if (!is_full || err->code == ERROR_NEWER_FORMAT || spent == MOST_PIECES ||
            !reserve_spend(store->folder))
            return false;
    }
    return true;
}

bool store_new(const char *folder, const struct pool_access *access, struct store **out,
               struct error *err) {
    AUTO_STORE struct store *store = memory_alloc(sizeof *store);
    store_init_recursive(&store->mutex);
    pthread_mutex_init(&store->cache.mutex, NULL);
    store->cache.rows = json_object();
    if ((access && access->url && !pool_open(store, access, err)) || !folder_make(folder, err))
        return false;
    store->folder = os_real_path(folder);
    if (!store->folder)
        return error_system(err, "cannot open %s", folder);
    *out = STEAL(store);
    return true;
}

bool store_open(const char *folder, const struct pool_access *access, struct store **out,
                struct error *err) {
    AUTO_STORE struct store *store = NULL;
    if (!store_new(folder, access, &store, err))
        return false;
    if (!open_even_if_full(store, err))
        return err->code != ERROR_NEWER_FORMAT && error_prefix(err, "%s", store->folder);
    if (!os_set_mode(store->folder, 0700))
        return error_system(err, "cannot make %s private; use a folder of your own", folder);
    if (!(store->pool ? pool_join : pool_check_not_joined)(store, err))
        return false;
    *out = STEAL(store);
    return true;
}

void pool_access_free(struct pool_access *access) {
    memory_free(access->url);
    memory_free(access->secret);
}

void store_release(struct store **owner) {
    AUTO_FREE struct store *store = STEAL(*owner);
    if (!store)
        return;
    if (store->pool)
        pool_close(store);
    connection_close(store);
    json_decref(store->cache.rows);
    pthread_mutex_destroy(&store->cache.mutex);
    pthread_mutex_destroy(&store->mutex);
    free(store->held);
    free(store->prepared);
    free(store->folder);
}

const char *store_folder(const struct store *store) {
    return store->folder;
}

bool store_is_pooled(const struct store *store) {
    return store->pool != NULL;
}
