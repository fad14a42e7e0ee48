#include "cli/peer/report.h"

#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/peer/isolation.h"
#include "client/history.h"

enum { CHANGES_SHOWN = 40 };

char *one_line(const char *text) {
    return utf8_printable(text ? text : "", UTF8_ONE_LINE);
}

struct counted_text counted(uint64_t count, const char *noun) {
    struct counted_text shown;
    snprintf(shown.text, sizeof shown.text, "%s %s%s", amount_show((int64_t)count, UNIT_COUNT).text,
             noun, count == 1 ? "" : "s");
    return shown;
}

void report_notice(const char *text) {
    output_erase_line(stderr);
    output_warning("%s", text);
}

void report_add(json_t *list, const char *path, const char *key, json_t *value) {
    json_t *item = json_object();
    json_set_path(item, path);
    json_object_set_new(item, key, value);
    json_array_append_new(list, item);
}

json_t *report_changes(const struct edits *edits) {
    json_t *list = json_array();
    for (size_t i = 0; i < edits->change_count; i++)
        report_add(list, edits->changes[i].path, "change",
                   json_string(edit_change_name(&edits->changes[i])));
    return list;
}

json_t *report_omissions(const struct edits *edits) {
    json_t *list = json_array();
    for (size_t i = 0; i < edits->omitted_count; i++)
        report_add(list, edits->omitted[i].path, "reason", json_text(edits->omitted[i].reason));
    return list;
}

static void print_item(FILE *stream, const json_t *item) {
    const char *change = json_get_flag(item, "merged") ? "merged" : json_get_text(item, "change");
    const char *reason = json_get_text(item, "reason");
    AUTO_FREE char *path = one_line(json_get_text(item, "path"));
    AUTO_FREE char *remark = one_line(reason ? reason : json_get_text(item, "note"));
    enum style style = text_equal(change, "added")     ? STYLE_GOOD
                       : text_equal(change, "deleted") ? STYLE_BAD
                                                       : STYLE_WARN;
    output_print(stream, STYLE_PLAIN, "  ");
    if (change)
        output_print(stream, style, "%-10s", change);
    output_print(stream, STYLE_PLAIN, "%s", path);
    if (*remark)
        output_print(stream, STYLE_DIM, "  (%s)", remark);
    output_print(stream, STYLE_PLAIN, "\n");
}

void report_list(FILE *stream, enum style style, const char *title, const json_t *list) {
    size_t left_off = 0;
    if (json_array_size(list) > 0)
        output_paragraph(stream, style, 0, title);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        bool is_plain_change = json_get_text(item, "change") && !json_get_text(item, "note");
        if (i >= CHANGES_SHOWN && is_plain_change && output_is_live(stream))
            left_off++;
        else
            print_item(stream, item);
    }
    if (left_off > 0)
        output_print(stream, STYLE_DIM, "  and %s\n", counted(left_off, "other").text);
}

void report_hazards(const json_t *hazards) {
    report_list(stderr, STYLE_WARN,
                "Read these edits, since they take effect on your machine by themselves:", hazards);
}

void report_result(const json_t *result) {
    const char *status = json_get_text(result, "status");
    const json_t *usage = json_object_get(result, "usage");
    const json_t *isolation = json_object_get(result, "isolation");
    int64_t tokens_in = json_get_integer(usage, "input_tokens");
    int64_t tokens_out = json_get_integer(usage, "output_tokens");
    int64_t total_ms = json_get_integer(json_object_get(result, "timing_ms"), "total");
    bool succeeded = text_equal(status, "succeeded");
    output_print(stderr, succeeded ? STYLE_GOOD : STYLE_BAD, "%s",
                 succeeded                         ? "Succeeded"
                 : text_equal(status, "cancelled") ? "Cancelled"
                 : text_equal(status, "timed_out") ? "Timed out"
                                                   : "Failed");
    output_print(stderr, STYLE_DIM, " after %.1f s", (double)total_ms / 1000);
    if (tokens_in > 0 || tokens_out > 0)
        output_print(stderr, STYLE_DIM, "; %s in, %s out",
                     counted((uint64_t)tokens_in, "token").text,
                     amount_show(tokens_out, UNIT_COUNT).text);
    /* A run that never started had no jail to report on. */
    if (json_get_text(isolation, "level")) {
        AUTO_FREE char *phrase = isolation_phrase(isolation);
        output_print(stderr, isolation_is_kernel(isolation) ? STYLE_DIM : STYLE_WARN, "; %s",
                     phrase);
    }
    output_print(stderr, STYLE_PLAIN, "\n");
}

void report_waiting(const struct project *project, const json_t *but) {
    AUTO_JSON json_t *waiting = history_list_waiting(project, but);
    size_t count = json_array_size(waiting);
    const char *newest = json_get_text(json_array_get(waiting, count - 1), "id");
    if (newest)
        output_warning("the unapplied edits of %s are kept aside. To read, take or drop %s:\n"
                       "  guestroom diff|apply|discard --run %.8s",
                       counted(count, "earlier run").text, count > 1 ? "the newest" : "them",
                       newest);
}
