#include "cli/peer/review/stat.h"

#include "base/memory.h"
#include "cli/peer/report.h"
#include "transfer/edits/diffstat.h"

#include <inttypes.h>

/* MARGINS is what a line has besides its three columns. */
enum { MARGINS = 6, LEAST_GRAPH = 20 };

/* One for each edit, and then their sum. */
static bool count(const struct edits *edits, struct diffstat **out, struct error *err) {
    *out = memory_alloc((edits->change_count + 1) * sizeof **out);
    struct diffstat *sum = *out + edits->change_count;
    for (struct diffstat *one = *out; one < sum; one++) {
        if (!diffstat_add(edits, &edits->changes[one - *out], one, err))
            return false;
        *sum = (struct diffstat){sum->files + 1, sum->added + one->added,
                                 sum->removed + one->removed, sum->binary + one->binary};
    }
    return true;
}

struct layout {
    size_t name;
    int number;
    size_t graph;
    uint64_t most_lines;
};

static struct layout lay_out(const struct edits *edits, const struct diffstat *counts) {
    struct layout layout = {0};
    for (size_t i = 0; i < edits->change_count; i++) {
        AUTO_FREE char *name = one_line(edits->changes[i].path);
        layout.name = LARGER(layout.name, output_columns(name));
        layout.most_lines = LARGER(layout.most_lines, counts[i].added + counts[i].removed);
    }
    layout.number = snprintf(NULL, 0, "%" PRIu64, layout.most_lines);
    if (counts[edits->change_count].binary > 0)
        layout.number = LARGER(layout.number, (int)strlen("Bin"));
    size_t fixed = MARGINS + (size_t)layout.number;
    size_t room = LARGER(output_width(stdout), fixed + 2 * LEAST_GRAPH) - fixed;
    layout.name = SMALLER(layout.name, room - SMALLER(layout.most_lines, LEAST_GRAPH));
    layout.graph = room - layout.name;
    return layout;
}

/* Any change gets a mark. */
static size_t scaled(uint64_t lines, const struct layout *layout) {
    if (lines == 0 || layout->most_lines <= layout->graph)
        return (size_t)lines;
    return (size_t)(1 + lines * (layout->graph - 1) / layout->most_lines);
}

static void print_marks(enum style style, char mark, size_t number) {
    AUTO_FREE char *marks = memset(memory_alloc(number + 1), mark, number);
    output_print(stdout, style, "%s", marks);
}

static void print_file(const struct edit *edit, const struct diffstat *one,
                       const struct layout *layout) {
    AUTO_FREE char *name = one_line(edit->path);
    int padding = (int)(layout->name - SMALLER(layout->name, output_columns(name)));
    output_print(stdout, STYLE_PLAIN, " %s%*s | ", name, padding, "");
    if (one->binary) {
        output_line("%*s %" PRIu64 " -> %" PRIu64 " bytes", layout->number, "Bin",
                    edit->before.size, edit->after.size);
        return;
    }
    uint64_t lines = one->added + one->removed;
    size_t marks = LARGER(scaled(lines, layout), one->added && one->removed ? 2U : 0U);
    size_t plus = one->added < one->removed ? scaled(one->added, layout)
                                            : marks - scaled(one->removed, layout);
    output_print(stdout, STYLE_PLAIN, "%*" PRIu64 "%s", layout->number, lines, lines ? " " : "");
    print_marks(STYLE_GOOD, '+', plus);
    print_marks(STYLE_BAD, '-', marks - plus);
    output_line("%s", "");
}

static void print_count(const char *before, uint64_t number, const char *noun, const char *after) {
    output_print(stdout, STYLE_PLAIN, "%s%" PRIu64 " %s%s%s", before, number, noun,
                 number == 1 ? "" : "s", after);
}

bool stat_print(const struct edits *edits, struct error *err) {
    AUTO_FREE struct diffstat *counts = NULL;
    if (edits->change_count == 0)
        return true;
    if (!count(edits, &counts, err))
        return false;
    struct layout layout = lay_out(edits, counts);
    for (size_t i = 0; i < edits->change_count; i++)
        print_file(&edits->changes[i], &counts[i], &layout);
    const struct diffstat *sum = &counts[edits->change_count];
    print_count(" ", sum->files, "file", " changed");
    if (sum->added > 0 || sum->removed == 0)
        print_count(", ", sum->added, "insertion", "(+)");
    if (sum->removed > 0 || sum->added == 0)
        print_count(", ", sum->removed, "deletion", "(-)");
    output_line("%s", "");
    return true;
}

bool stat_add_to_json(const struct edits *edits, json_t *report, struct error *err) {
    AUTO_FREE struct diffstat *counts = NULL;
    if (!count(edits, &counts, err))
        return false;
    for (size_t i = 0; i < edits->change_count; i++)
        json_object_update_new(json_array_get(json_object_get(report, "changes"), i),
                               json_pack("{sI sI sb}", "added", (json_int_t)counts[i].added,
                                         "removed", (json_int_t)counts[i].removed, "binary",
                                         counts[i].binary > 0));
    const struct diffstat *sum = &counts[edits->change_count];
    json_object_set_new(report, "stat",
                        json_pack("{sI sI sI}", "files", (json_int_t)sum->files, "added",
                                  (json_int_t)sum->added, "removed", (json_int_t)sum->removed));
    return true;
}
