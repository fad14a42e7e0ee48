/* server/store/pool/postgres_internal.h: one connection to PostgreSQL: a statement in, JSON rows
 * out, and no wait without an end. It is for one thread at a time. */
#pragma once

#include "server/store/sql_internal.h"

struct postgres;

/* No error quotes the URL, or any part of it that may be a password. */
MUST_CHECK bool postgres_connect(const char *url, struct postgres **out, struct error *err);
/* Accepts NULL. It rolls back what is not committed. */
void postgres_close(struct postgres *connection);

/* As sql_rows. With no values there may be several statements, and the rows are the last one's.
 * After a failure, which is ERROR_NO_DATABASE, the connection must be closed. */
MUST_CHECK bool postgres_rows(struct postgres *connection, const char *statement,
                              const struct sql_value *values, json_t **out, struct error *err);
