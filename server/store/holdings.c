#include "server/store/holdings.h"

#include "base/memory.h"
#include "server/store/sql_internal.h"

bool holdings_list(struct store *store, struct holding **out, size_t *count, struct error *err) {
    AUTO_JSON json_t *rows = NULL;
    if (!sql_rows(store,
                  "SELECT id,"
                  " (SELECT sum(bytes) FROM workspaces WHERE peer_id = peers.id) AS workspaces,"
                  " (SELECT sum(bytes) FROM runs WHERE peer_id = peers.id AND fetched = 1) AS had,"
                  " (SELECT sum(bytes) FROM runs WHERE peer_id = peers.id AND fetched = 0) AS due"
                  " FROM peers",
                  NULL, &rows, err))
        return false;
    *count = json_array_size(rows);
    *out = memory_resize(NULL, *count, sizeof **out);
    for (size_t i = 0; i < *count; i++) {
        const json_t *row = json_array_get(rows, i);
        (*out)[i] = (struct holding){
            json_get_integer(row, "id"), (uint64_t)json_get_integer(row, "workspaces"),
            (uint64_t)json_get_integer(row, "had"), (uint64_t)json_get_integer(row, "due")};
    }
    return true;
}
