#include "cli/peer/report.h"

#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/peer/fold.h"
#include "cli/peer/isolation.h"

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

struct path_list report_changes(const struct edits *edits) {
    struct path_list list = {0};
    for (size_t i = 0; i < edits->change_count; i++)
        path_list_add(&list, edits->changes[i].path, NULL)->change =
            edit_change_name(&edits->changes[i]);
    return list;
}

struct path_list report_omissions(const struct edits *edits) {
    struct path_list list = {0};
    for (size_t i = 0; i < edits->omitted_count; i++)
        path_list_add(&list, edits->omitted[i].path, edits->omitted[i].reason);
    return list;
}

json_t *report_add(json_t *array, const char *path) {
    json_t *item = json_object();
    json_set_path(item, path);
    json_array_append_new(array, item);
    return item;
}

json_t *report_json(const struct path_list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const struct path_item *item = &list->items[i];
        json_object_set_new(report_add(array, item->path), item->change ? "change" : "reason",
                            json_text(item->change ? item->change : item->note));
    }
    return array;
}

/* Bytes that are not UTF-8 show as they do under --json. */
static char *repaired_line(const char *text) {
    AUTO_BUFFER struct buffer repaired = {0};
    if (text)
        utf8_add_repaired(&repaired, text, strlen(text));
    return one_line(buffer_text(&repaired));
}

static void print_item(FILE *stream, const struct folded_line *line) {
    const struct path_item *item = line->item;
    const char *change = item->merged ? "merged" : item->change;
    AUTO_FREE char *shown = text_copy_part(item->path, line->length);
    AUTO_FREE char *path = repaired_line(*shown ? shown : "./");
    AUTO_FREE char *remark = repaired_line(item->note);
    enum style style = text_equal(change, "added")     ? STYLE_GOOD
                       : text_equal(change, "deleted") ? STYLE_BAD
                                                       : STYLE_WARN;
    output_print(stream, STYLE_PLAIN, "  ");
    if (change)
        output_print(stream, style, "%-10s", change);
    output_print(stream, STYLE_PLAIN, "%s", path);
    if (line->count > 1)
        output_print(stream, STYLE_BOLD, "  %s", counted(line->count, "file").text);
    if (*remark)
        output_print(stream, STYLE_DIM, "  (%s)", remark);
    output_print(stream, STYLE_PLAIN, "\n");
}

void report_list(FILE *stream, enum style style, const char *title, const struct path_list *list) {
    size_t left_off = 0;
    size_t count = 0;
    AUTO_FREE struct folded_line *lines = fold_list(list, &count);
    if (count > 0)
        output_paragraph(stream, style, 0, title);
    for (size_t i = 0; i < count; i++) {
        bool is_plain_change = lines[i].item->change && !lines[i].item->note && lines[i].count == 1;
        if (i >= CHANGES_SHOWN && is_plain_change && output_is_live(stream))
            left_off++;
        else
            print_item(stream, &lines[i]);
    }
    if (left_off > 0)
        output_print(stream, STYLE_DIM, "  and %s\n", counted(left_off, "other").text);
    if (count < list->count)
        output_print(stream, STYLE_DIM, "  (--json names each file)\n");
}

void report_hazards(const struct path_list *hazards) {
    report_list(stderr, STYLE_WARN,
                "Read these edits, since they take effect on your machine by themselves:", hazards);
}

char *report_usage(const struct result_info *result) {
    struct buffer text = {0};
    buffer_format(&text, "after %.1f s", (double)result->total_ms / 1000);
    if (result->input_tokens > 0 || result->output_tokens > 0)
        buffer_format(&text, "; %s in, %s out",
                      counted((uint64_t)result->input_tokens, "token").text,
                      amount_show(result->output_tokens, UNIT_COUNT).text);
    if (result->nanodollars >= 0 && (result->input_tokens > 0 || result->output_tokens > 0))
        buffer_format(&text, "; %s%s", result->is_estimated ? "about " : "",
                      amount_show(result->nanodollars, UNIT_DOLLARS).text);
    if (result->nanodollars_left >= 0)
        buffer_format(&text, "; %s of your budget left",
                      amount_show(result->nanodollars_left, UNIT_DOLLARS).text);
    return buffer_take(&text);
}

void report_result(FILE *stream, const struct result_info *result) {
    const struct isolation_info *isolation = &result->isolation;
    bool succeeded = result->status == RESULT_SUCCEEDED;
    output_print(stream, succeeded ? STYLE_GOOD : STYLE_BAD, "%s",
                 succeeded                            ? "Succeeded"
                 : result->status == RESULT_CANCELLED ? "Cancelled"
                 : result->status == RESULT_TIMED_OUT ? "Timed out"
                                                      : "Failed");
    AUTO_FREE char *usage = report_usage(result);
    output_print(stream, STYLE_DIM, " %s", usage);
    /* A run that never started had no jail to report on. */
    if (isolation->level) {
        AUTO_FREE char *phrase = isolation_phrase(isolation);
        output_print(stream, isolation_is_kernel(isolation) ? STYLE_DIM : STYLE_WARN, "; %s",
                     phrase);
    }
    output_print(stream, STYLE_PLAIN, "\n");
}

void report_waiting(const struct project *project, const struct run_record *but) {
    size_t count = 0;
    const char *newest = NULL;
    const char *noun = but == project->history.latest ? "earlier run" : "other run";
    for (const struct run_record *run = project->history.latest; run; run = run->earlier)
        if (run != but && run->state == RUN_UNAPPLIED && count++ == 0)
            newest = run->id;
    if (newest)
        output_warning("the unapplied edits of %s are kept aside. To read, take or drop %s:\n"
                       "  guestroom diff|apply|discard --run %.8s",
                       counted(count, noun).text, count > 1 ? "the newest" : "them", newest);
}
