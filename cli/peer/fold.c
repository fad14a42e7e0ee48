#include "cli/peer/fold.h"

#include "base/memory.h"

#include <string.h>

/* A folder is crowded with more lines, or more counted lines, than these. */
enum { MOST_LINES = 100, MOST_COUNTED_LINES = 20 };
enum { FEWEST_COUNTED = 6, DEEPEST = 16 };

/* The length of the line's folder at that depth, or of the deepest that it has. */
static size_t folder_length(const struct folded_line *line, size_t depth) {
    const char *path = line->item->path;
    size_t length = 0;
    for (const char *slash;
         depth-- > 0 && (slash = memchr(path + length, '/', line->length - length));)
        length = (size_t)(slash + 1 - path);
    return length;
}

/* How many lines, from the first on, lie in its folder at that depth. */
static size_t count_in_folder(const struct folded_line *lines, size_t count, size_t depth) {
    size_t length = folder_length(lines, depth);
    size_t same = 1;
    while (same < count && folder_length(&lines[same], depth) == length &&
           memcmp(lines[same].item->path, lines->item->path, length) == 0)
        same++;
    return same;
}

static int compare_text(const char *a, const char *b) {
    return strcmp(a ? a : "", b ? b : "");
}

static int compare_kind(const struct path_item *a, const struct path_item *b) {
    int order = a->merged != b->merged ? a->merged - b->merged : compare_text(a->change, b->change);
    return order != 0 ? order : compare_text(a->note, b->note);
}

static int by_place(const void *a, const void *b) {
    const struct path_item *first = ((const struct folded_line *)a)->item;
    const struct path_item *second = ((const struct folded_line *)b)->item;
    return (first > second) - (first < second);
}

static int by_kind(const void *a, const void *b) {
    int order =
        compare_kind(((const struct folded_line *)a)->item, ((const struct folded_line *)b)->item);
    return order != 0 ? order : by_place(a, b);
}

/* Each of these changes the lines of one folder in place, and returns how many are left. */
typedef size_t folding(struct folded_line *lines, size_t count, size_t depth);

static size_t join_kinds(struct folded_line *lines, size_t count, size_t depth) {
    size_t kept = 0;
    qsort(lines, count, sizeof *lines, by_kind);
    for (size_t start = 0, end = 0; start < count; start = end) {
        struct folded_line joined = {lines[start].item, 0, folder_length(&lines[start], depth)};
        while (end < count && compare_kind(lines[end].item, joined.item) == 0)
            joined.count += lines[end++].count;
        if (joined.count >= FEWEST_COUNTED && end - start > 1)
            lines[kept++] = joined;
        else
            while (start < end)
                lines[kept++] = lines[start++];
    }
    qsort(lines, kept, sizeof *lines, by_place);
    return kept;
}

static size_t fold_each_folder(struct folded_line *lines, size_t count, size_t depth,
                               folding *fold) {
    size_t kept = 0;
    for (size_t start = 0, size = 0; start < count; start += size) {
        size = count_in_folder(lines + start, count - start, depth);
        size_t left = fold(lines + start, size, depth);
        memmove(lines + kept, lines + start, left * sizeof *lines);
        kept += left;
    }
    return kept;
}

static bool is_crowded(const struct folded_line *lines, size_t count) {
    size_t counted = 0;
    for (size_t i = 0; i < count; i++)
        counted += lines[i].count > 1;
    return count > MOST_LINES || counted > MOST_COUNTED_LINES;
}

/* A line for each subfolder may be enough. */
static size_t fold_if_crowded(struct folded_line *lines, size_t count, size_t depth) {
    if (is_crowded(lines, count))
        count = fold_each_folder(lines, count, depth + 1, join_kinds);
    return is_crowded(lines, count) ? join_kinds(lines, count, depth) : count;
}

struct folded_line *fold_list(const struct path_list *list, size_t *count) {
    struct folded_line *lines = memory_resize(NULL, list->count + 1, sizeof *lines);
    for (size_t i = 0; i < list->count; i++)
        lines[i] = (struct folded_line){&list->items[i], 1, strlen(list->items[i].path)};
    *count = list->count;
    for (size_t depth = DEEPEST + 1; depth-- > 0;)
        *count = fold_each_folder(lines, *count, depth, fold_if_crowded);
    return lines;
}
