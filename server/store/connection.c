/* Opens and closes the connection to SQLite. */
#include "server/store/store_internal.h"

#include "base/file.h"
#include "base/memory.h"

bool connection_failed(const struct store *store, struct error *err) {
    int cause = sqlite3_errcode(store->database);
    enum error_code code = cause == SQLITE_FULL                                ? ERROR_DISK_FULL
                           : cause == SQLITE_CONSTRAINT                        ? ERROR_CONFLICT
                           : cause == SQLITE_CORRUPT || cause == SQLITE_NOTADB ? ERROR_CORRUPT_STATE
                                                                               : ERROR_SYSTEM;
    return error_set(err, code, "cannot use the host's guestroom.db: %s",
                     sqlite3_errmsg(store->database));
}

bool connection_run(struct store *store, const char *script, struct error *err) {
    return sqlite3_exec(store->database, script, NULL, NULL, NULL) == SQLITE_OK ||
           connection_failed(store, err);
}

bool connection_checkpoint(struct store *store) {
    LOCK_SCOPE(&store->mutex);
    sqlite3_busy_timeout(store->database, 0);
    int result =
        sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(store->database, BUSY_WAIT_MS);
    return result == SQLITE_OK;
}

static sqlite3_mem_methods plain_memory;

static void free_wiped(void *block) {
    memory_wipe(block, (size_t)plain_memory.xSize(block));
    plain_memory.xFree(block);
}

static void *resize_wiped(void *block, int size) {
    void *moved = plain_memory.xMalloc(size);
    if (moved) {
        memcpy(moved, block, (size_t)SMALLER(size, plain_memory.xSize(block)));
        free_wiped(block);
    }
    return moved;
}

/* SQLite's pages and rows hold keys. It takes an allocator only before its first use. */
__attribute__((constructor)) static void wipe_sqlite_memory(void) {
    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &plain_memory);
    sqlite3_mem_methods wiping = plain_memory;
    wiping.xFree = free_wiped;
    wiping.xRealloc = resize_wiped;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &wiping);
}

static bool connect_to(struct store *store, const char *path, struct error *err) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &store->database, flags, NULL) != SQLITE_OK)
        return connection_failed(store, err);
    sqlite3_busy_timeout(store->database, BUSY_WAIT_MS);
    return connection_run(store,
                          "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                          "PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY",
                          err);
}

bool connection_open(struct store *store, struct error *err) {
    AUTO_FREE char *path = path_join(store->folder, "guestroom.db");
    /* SQLite would make it readable by all, and gives its other files this one's mode. */
    if (!store->database && !file_exists(path)) {
        AUTO_CLOSE int fd = os_open(path, OPEN_UPDATE);
        if (fd < 0)
            return error_system(err, "cannot make %s", path);
    }
    struct store fresh = {0};
    if (!connect_to(&fresh, path, err)) {
        connection_close(&fresh);
        return false;
    }
    connection_close(store);
    store->database = fresh.database;
    return true;
}

void connection_close(struct store *store) {
    while (store->prepared_count > 0)
        sqlite3_finalize(store->prepared[--store->prepared_count].statement);
    sqlite3_close(store->database);
}
