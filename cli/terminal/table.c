#include "cli/terminal/table.h"

#include "base/memory.h"
#include "base/utf8.h"

enum { MOST_COLUMNS = 12, GAP = 2 };

struct table_cell {
    char *text;
    enum style style;
    bool ends_row;
};

void table_heading(struct table *table, const char *titles) {
    AUTO_STRINGS struct string_list list = {0};
    string_list_split(&list, titles, "|");
    for (size_t i = 0; i < list.count; i++)
        table_cell(table, STYLE_DIM, "%s", list.items[i]);
    table_end_row(table);
}

void table_cell(struct table *table, enum style style, const char *format, ...) {
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    table->cells =
        memory_make_room(table->cells, table->count, &table->capacity, sizeof *table->cells);
    table->cells[table->count++] = (struct table_cell){buffer_take(&text), style, false};
}

void table_end_row(struct table *table) {
    if (table->count == 0)
        return;
    struct table_cell *last = &table->cells[table->count - 1];
    for (; *last->text == '\0' && table->count > 1 && !last[-1].ends_row; last--, table->count--)
        free(last->text);
    last->ends_row = true;
}

static void measure(const struct table *table, size_t widths[MOST_COLUMNS]) {
    for (size_t i = 0, column = 0; i < table->count; i++) {
        AUTO_FREE char *text = utf8_printable(table->cells[i].text, UTF8_ONE_LINE);
        if (!table->cells[i].ends_row)
            widths[column] = LARGER(widths[column], output_columns(text));
        column = table->cells[i].ends_row ? 0 : SMALLER(column + 1, MOST_COLUMNS - 1);
    }
}

void table_print(const struct table *table, FILE *stream) {
    size_t widths[MOST_COLUMNS] = {0};
    measure(table, widths);
    for (size_t i = 0, column = 0, used = 0; i < table->count; i++) {
        const struct table_cell *cell = &table->cells[i];
        if (column == 0) {
            output_print(stream, STYLE_PLAIN, "%*s", (int)table->indent, "");
            used = table->indent;
        }
        if (cell->ends_row) {
            output_paragraph(stream, cell->style, used, cell->text);
            column = 0;
            continue;
        }
        AUTO_FREE char *text = utf8_printable(cell->text, UTF8_ONE_LINE);
        output_print(stream, cell->style, "%s", text);
        fprintf(stream, "%*s", (int)(widths[column] + GAP - output_columns(text)), "");
        used += widths[column] + GAP;
        column = SMALLER(column + 1, MOST_COLUMNS - 1);
    }
}

void table_free(struct table *table) {
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i].text);
    free(table->cells);
    *table = (struct table){0};
}
