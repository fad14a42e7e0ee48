#include "cli/host/commands.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "cli/terminal/table.h"
#include "policy/calendar.h"
#include "server/store/usage.h"

/* "$1.20", "~$1.20", "$1.20 + unpriced" or "unpriced". */
static struct amount_text cost_text(const json_t *spending) {
    int64_t unpriced = json_get_integer(spending, "unpriced_tokens");
    struct amount_text shown = {"unpriced"};
    if (unpriced == 0 || unpriced < usage_tokens(usage_from_json(spending)))
        snprintf(shown.text, sizeof shown.text, "%s%.18s%s",
                 json_get_flag(spending, "estimated") ? "~" : "",
                 amount_show(json_get_dollars(spending, "dollars"), UNIT_DOLLARS).text,
                 unpriced > 0 ? " + unpriced" : "");
    return shown;
}

/* One for each peer, share and model, under a key that sorts so. */
static json_t *sum_over_days(const json_t *rows, struct string_list *keys) {
    json_t *sums = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        AUTO_FREE char *key =
            text_format("%s\n%020lld\n%s\n%s", json_get_text(row, "peer"),
                        (long long)json_get_integer(row, "peer_id"),
                        json_get_text_or(row, "share", ""), json_get_text_or(row, "model", ""));
        if (!json_object_get(sums, key))
            string_list_add(keys, key);
        struct spending sum = spending_from_json(json_object_get(sums, key));
        spending_add(&sum, spending_from_json(row));
        json_t *summed = json_copy(row);
        json_object_update_new(summed, spending_to_json(sum));
        json_object_set_new(sums, key, summed);
    }
    string_list_sort(keys);
    return sums;
}

static void add_figures(struct table *table, const json_t *spending, enum style style) {
    static const char *const fields[] = {
        "runs",          "calls",   "input_tokens", "cache_read_tokens", "cache_write_tokens",
        "output_tokens", "searches"};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        table_cell(table, style, "%s",
                   amount_show(json_get_integer(spending, fields[i]), UNIT_COUNT).text);
    table_cell(table, json_get_flag(spending, "unpriced") ? STYLE_WARN : style, "%s",
               cost_text(spending).text);
    table_end_row(table);
}

static void print_marks(const json_t *report) {
    AUTO_BUFFER struct buffer text = {0};
    buffer_add_text(&text, "\nINPUT includes what was read from a cache or written to one. CALLS "
                           "are those through the relay.");
    if (json_get_flag(report, "estimated"))
        buffer_format(&text, "\n~ The number or the price of %s tokens is an estimate.",
                      amount_show(json_get_integer(report, "estimated_tokens"), UNIT_COUNT).text);
    if (json_get_flag(report, "unpriced"))
        buffer_format(&text,
                      "\n%s tokens had no price when they were used, and are not in the cost. "
                      "`guestroom price MODEL` sets one for later calls.",
                      amount_show(json_get_integer(report, "unpriced_tokens"), UNIT_COUNT).text);
    output_paragraph(stdout, STYLE_DIM, 0, buffer_text(&text));
}

static void print_table(const json_t *report) {
    AUTO_STRINGS struct string_list keys = {0};
    AUTO_JSON json_t *sums = sum_over_days(json_object_get(report, "rows"), &keys);
    output_line("%s since %s (UTC)%s", keys.count > 0 ? "Usage" : "Nothing was used",
                json_get_text(report, "since"), keys.count > 0 ? ":\n" : ".");
    if (keys.count == 0)
        return;
    AUTO_TABLE struct table table = {0};
    table_heading(&table, "PEER|SHARE|MODEL|RUNS|CALLS|INPUT|READ|WRITTEN|OUTPUT|SEARCHES|COST");
    for (size_t i = 0; i < keys.count; i++) {
        const json_t *sum = json_object_get(sums, keys.items[i]);
        table_cell(&table, STYLE_PLAIN, "%s%s", json_get_text(sum, "peer"),
                   json_get_flag(sum, "revoked") ? " (revoked)" : "");
        table_cell(&table, STYLE_PLAIN, "%s", json_get_text_or(sum, "share", "-"));
        table_cell(&table, STYLE_PLAIN, "%s", json_get_text_or(sum, "model", "-"));
        add_figures(&table, sum, STYLE_PLAIN);
    }
    table_cell(&table, STYLE_BOLD, "Total");
    table_cell(&table, STYLE_PLAIN, "%s", "");
    table_cell(&table, STYLE_PLAIN, "%s", "");
    add_figures(&table, report, STYLE_BOLD);
    table_print(&table, stdout);
    print_marks(report);
}

/* Whether a spreadsheet would take it for a formula, a number, a date or a truth value. */
static bool would_be_converted(const char *text) {
    static const char months[] = "january february march april may june july august september "
                                 "october november december";
    static const char full_width_signs[] = "\xef\xbc";
    if ((*text && strchr("=+-@'#$%(.,0123456789 ", *text)) ||
        text_starts_with(text, full_width_signs) || text_equal_any_case(text, "true") ||
        text_equal_any_case(text, "false"))
        return true;
    size_t letters = strcspn(text, " -/.0123456789");
    AUTO_FREE char *word = text_lower(text_copy_part(text, letters));
    const char *month = letters >= 3 ? strstr(months, word) : NULL;
    return month && (month == months || month[-1] == ' ') && text[letters] &&
           text[letters + strspn(text + letters, " -/.,0123456789")] == '\0';
}

static void add_text_cell(struct buffer *line, const char *text) {
    const char *quote = strpbrk(text, ",;\"") ? "\"" : "";
    buffer_format(line, "%s%s", quote, would_be_converted(text) ? "'" : "");
    for (; *text; text++)
        buffer_format(line, *text == '"' ? "\"%c" : "%c", *text);
    buffer_add_text(line, quote);
}

static void add_cell(struct buffer *line, const json_t *row, const char *column) {
    const json_t *value = json_object_get(row, column);
    AUTO_FREE char *written = json_to_text(value);
    if (json_is_real(value))
        buffer_add_text(line, dollars_show_exactly(json_get_dollars(row, column)).text);
    else if (text_equal(column, "day"))
        buffer_add_text(line, json_string_value(value));
    else if (json_is_string(value))
        add_text_cell(line, json_string_value(value));
    else if (!json_is_null(value))
        buffer_add_text(line, written);
}

static void print_csv(const json_t *rows) {
    static const char heading[] =
        "day,peer,peer_id,revoked,share,model,runs,calls,input_tokens,cache_read_tokens,"
        "cache_write_tokens,cache_write_1h_tokens,output_tokens,searches,dollars,unpriced_tokens,"
        "estimated_tokens";
    AUTO_STRINGS struct string_list columns = {0};
    string_list_split(&columns, heading, ",");
    output_line("%s", heading);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        AUTO_BUFFER struct buffer line = {0};
        for (size_t j = 0; j < columns.count; j++) {
            buffer_add_text(&line, j > 0 ? "," : "");
            add_cell(&line, json_array_get(rows, i), columns.items[j]);
        }
        output_line("%s", buffer_text(&line));
    }
}

/* A slip in the name must not read as "spent nothing". A revoked peer is known by its usage. */
static bool check_peer(struct store *store, const char *name, struct error *err) {
    struct peer peer;
    AUTO_JSON json_t *ever = NULL;
    if (!name || peers_find(store, name, &peer, err))
        return true;
    return usage_report(store, (int)usage_present_day(), name, &ever, err) &&
           (json_array_size(json_object_get(ever, "rows")) > 0 || peers_unknown(name, err));
}

static bool run_usage(struct invocation *call, struct error *err) {
    const char *since = invocation_value(call, "since");
    const char *peer = invocation_value(call, "peer");
    int days = 0;
    if (invocation_has(call, "csv") && invocation_has(call, "json"))
        return error_set(err, ERROR_USAGE, "give either --json or --csv");
    if (!since_parse(since ? since : "30d", os_now_ms(), &days, err))
        return error_prefix(err, "--since");
    AUTO_STORE struct store *store = NULL;
    AUTO_JSON json_t *report = NULL;
    if (!host_open(call, &store, err) || !check_peer(store, peer, err) ||
        !usage_report(store, days, peer, &report, err))
        return false;
    if (invocation_has(call, "csv"))
        print_csv(json_object_get(report, "rows"));
    else if (!host_print_json(call, NULL, report))
        print_table(report);
    return true;
}

const struct command usage_command = {
    .name = "usage",
    .side = SIDE_HOST,
    .summary = "Show what each peer has spent, by share and model",
    .details = "Costs are by the prices at the time of each call; your vendor's bill is what "
               "counts. Usage is kept by UTC day, and outlasts a revoked peer.\n\n"
               "  guestroom usage --since month --csv > usage.csv",
    .flags =
        (const struct flag[]){
            {"since", "TIME", "30d (the default), 2026-11-01, today, month or all"},
            {"peer", "NAME", "Only this peer's"},
            {"json", NULL, "Print JSON, with a row for each day"},
            {"csv", NULL, "Print those rows as CSV"},
            {0},
        },
    .run = run_usage,
};
