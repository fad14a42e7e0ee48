#include "cli/host/commands.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/terminal/output.h"
#include "server/sharing/activity.h"
#include "server/store/log.h"

enum { USUAL_COUNT = 50, POLL_MS = 200, PEER_COLUMNS = 12 };

struct log_reader {
    struct store *store;
    /* NULL for everyone's entries. */
    const char *peer;
    int64_t last_id;
};

/* The newest `most` of the entries that it has not seen yet. */
static bool read_entries(struct log_reader *reader, size_t most, json_t **out, struct error *err) {
    AUTO_JSON json_t *fresh = NULL;
    /* Even if none is wanted, the newest tells where to go on from. */
    if (!log_list(reader->store, reader->last_id, reader->peer ? LOG_MOST_ENTRIES : (int)most + 1,
                  &fresh, err))
        return false;
    *out = json_array();
    for (size_t i = 0; i < json_array_size(fresh); i++) {
        json_t *entry = json_array_get(fresh, i);
        reader->last_id = json_get_integer(entry, "id");
        if (!reader->peer || text_equal_any_case(json_get_text(entry, "peer"), reader->peer))
            json_array_append(*out, entry);
        if (json_array_size(*out) > most)
            json_array_remove(*out, 0);
    }
    return true;
}

/* On one line, so that a host name from a jail can't pass for an entry of its own. */
static void print_entry(const json_t *entry) {
    const char *kind = json_get_text(entry, "kind");
    const char *peer = json_get_text_or(entry, "peer", "-");
    AUTO_FREE char *message = utf8_printable(json_get_text(entry, "message"), UTF8_ONE_LINE);
    int padding = PEER_COLUMNS - (int)SMALLER(output_columns(peer), PEER_COLUMNS);
    output_print(stdout, STYLE_DIM, "%s  ", time_show(json_get_integer(entry, "time_ms")).text);
    output_print(stdout, text_equal(kind, "blocked") ? STYLE_WARN : STYLE_ACCENT, "%-7s  ", kind);
    output_print(stdout, STYLE_BOLD, "%s", peer);
    output_line("%*s  %s", padding, "", message);
}

static void print_entries(const json_t *entries, bool as_json) {
    for (size_t i = 0; i < json_array_size(entries); i++)
        (as_json ? output_json_line : print_entry)(json_array_get(entries, i));
}

/* Until Ctrl-C, or until nobody reads the output any more. */
static bool follow(struct log_reader *reader, bool as_json, struct error *err) {
    while (os_interrupt_count() == 0 && output_flush()) {
        os_sleep_ms(POLL_MS);
        AUTO_JSON json_t *entries = NULL;
        if (!read_entries(reader, LOG_MOST_ENTRIES, &entries, err))
            return false;
        print_entries(entries, as_json);
    }
    return true;
}

/* A line for each item: two of its fields, and a third if it has one. */
static void print_part(const char *title, const json_t *items, const char *first,
                       const char *second, const char *third) {
    if (json_array_size(items) > 0)
        output_print(stdout, STYLE_BOLD, "\n%s\n", title);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        const char *more = third ? json_get_text(item, third) : NULL;
        AUTO_FREE char *text =
            text_format("%-9s %s%s%s", json_get_text(item, first), json_get_text(item, second),
                        more ? "  " : "", more ? more : "");
        AUTO_FREE char *line = utf8_printable(text, UTF8_ONE_LINE);
        output_line("  %s", line);
    }
}

static void print_activity(const json_t *activity) {
    const json_t *summary = json_object_get(activity, "run");
    AUTO_RUN_SUMMARY struct run_summary run = run_summary_from_json(summary);
    AUTO_FREE char *model = utf8_printable(run.model ? run.model : "", UTF8_ONE_LINE);
    output_print(stdout, STYLE_BOLD, "Run %s of %s", run.id, run.peer);
    output_line(", at %s\n%s%s%s %s: %s tokens, %s", time_show(run.created_ms).text, run.agent,
                *model ? " with " : "", model, run_status_name(run.status),
                amount_show(usage_tokens(run.usage), UNIT_COUNT).text,
                host_run_cost_text(&run).text);
    print_part("Commands and tools", json_object_get(activity, "tools"), "state", "name", "detail");
    if (json_array_size(json_object_get(activity, "tools")) == 0)
        output_line("\nThe agent has reported no command or tool.");
    print_part("Files", json_object_get(activity, "changes"), "change", "path", NULL);
    print_part("Files left on the host", json_object_get(activity, "omitted"), "path", "reason",
               NULL);
    print_part("Blocked", json_object_get(summary, "blocked"), "target", "reason", NULL);
}

static bool show_run(const struct invocation *call, struct error *err) {
    if (invocation_has(call, "follow") || invocation_has(call, "last") ||
        invocation_has(call, "peer"))
        return error_set(err, ERROR_USAGE, "--run shows one run; leave out the other options");
    AUTO_STORE struct store *store = NULL;
    AUTO_JSON json_t *activity = NULL;
    if (!host_open(call, &store, err) ||
        !activity_of_run(store, invocation_value(call, "run"), &activity, err))
        return false;
    if (!host_print_json(call, NULL, activity))
        print_activity(activity);
    return true;
}

static bool run_log(struct invocation *call, struct error *err) {
    if (invocation_has(call, "run"))
        return show_run(call, err);
    const char *last = invocation_value(call, "last");
    int64_t count = text_equal_loosely(last, "all") ? LOG_MOST_ENTRIES : USUAL_COUNT;
    if (last && count == USUAL_COUNT && !amount_parse(last, UNIT_COUNT, &count, err))
        return error_prefix(err, "--last");
    bool following = invocation_has(call, "follow");
    if (following)
        os_catch_interrupts();

    AUTO_STORE struct store *store = NULL;
    if (!host_open(call, &store, err))
        return false;
    struct log_reader reader = {store, invocation_value(call, "peer"), 0};
    AUTO_JSON json_t *entries = NULL;
    if (!read_entries(&reader, (size_t)SMALLER(count, LOG_MOST_ENTRIES), &entries, err))
        return false;
    if (!following && host_print_json(call, "entries", entries))
        return true;
    print_entries(entries, invocation_has(call, "json"));
    return !following || follow(&reader, invocation_has(call, "json"), err);
}

const struct command log_command = {
    .name = "log",
    .side = SIDE_HOST,
    .summary = "Show who ran what, what was blocked, and each change of settings",
    .details = "The log holds no prompt, file content or secret. --run shows the commands and "
               "files of one run, for as long as its result is kept.",
    .flags =
        (const struct flag[]){
            {"follow", NULL, "Go on printing new entries, until Ctrl-C"},
            {"last", "N|all", "Start with this many entries (50)"},
            {"peer", "NAME", "Only this peer's"},
            {"run", "RUN", "What this run's agent did"},
            {"json", NULL, "Print JSON; with --follow, one entry a line"},
            {0},
        },
    .run = run_log,
};
