#include "server/store/usage_totals.h"

#include "server/store/sql_internal.h"

bool usage_totals(struct store *store, json_t **out, struct error *err) {
    return sql_rows(store,
                    "SELECT name AS peer, ifnull(sum(input_tokens), 0) AS input_tokens,"
                    " ifnull(sum(output_tokens), 0) AS output_tokens, ifnull(sum(runs), 0) AS runs,"
                    " ifnull(sum(calls), 0) AS calls"
                    " FROM peers LEFT JOIN usage ON peer_id = id GROUP BY id ORDER BY name",
                    NULL, out, err);
}
