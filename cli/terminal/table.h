/* cli/terminal/table.h: rows of cells, printed in aligned columns. A zeroed table is empty. */
#pragma once

#include "cli/terminal/output.h"

struct table {
    /* Spaces before each row. */
    size_t indent;
    struct table_cell *cells;
    size_t count;
    size_t capacity;
};

#define AUTO_TABLE AUTO(table_free)

/* A row of titles, parted by '|': "NAME|LAST SEEN". */
void table_heading(struct table *table, const char *titles);
/* Adds a cell to the present row. Only a row's last cell may take several lines, and it wraps. */
void table_cell(struct table *table, enum style style, const char *format, ...) PRINTF_LIKE(3);
void table_end_row(struct table *table);

void table_print(const struct table *table, FILE *stream);
void table_free(struct table *table);
