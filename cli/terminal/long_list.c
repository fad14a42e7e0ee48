#include "cli/terminal/long_list.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/text.h"

enum { SHORT_LIST = 1000 };

/* Its array holds only `mark`, a string that no host can guess. */
struct long_list {
    char *mark;
    size_t count;
    json_t *(*item_at)(const void *context, size_t index);
    const void *context;
    struct long_list *next;
};

static struct long_list *unprinted;

json_t *long_list_new(size_t count, json_t *(*item_at)(const void *context, size_t index),
                      const void *context) {
    json_t *array = json_array();
    if (count <= SHORT_LIST) {
        for (size_t i = 0; i < count; i++)
            json_array_append_new(array, item_at(context, i));
        return array;
    }
    struct long_list *list = memory_alloc(sizeof *list);
    *list = (struct long_list){random_hex(16), count, item_at, context, unprinted};
    unprinted = list;
    json_array_append_new(array, json_string(list->mark));
    return array;
}

/* `line_start` is the line break and indent before the mark, or "" in compact output. */
static void print_items(const struct long_list *list, const char *line_start, FILE *stream,
                        size_t flags) {
    for (size_t i = 0; i < list->count; i++) {
        AUTO_JSON json_t *item = list->item_at(list->context, i);
        AUTO_FREE char *text = json_dumps(item, flags);
        const char *line = text;
        if (i > 0)
            fprintf(stream, ",%s", line_start);
        for (const char *end; (end = strchr(line, '\n')); line = end + 1)
            fprintf(stream, "%.*s%s", (int)(end - line), line, line_start);
        fputs(line, stream);
    }
}

static const struct long_list *find_first(const char *text, const char **mark) {
    const struct long_list *first = NULL;
    for (const struct long_list *list = unprinted; list; list = list->next) {
        const char *found = strstr(text, list->mark);
        if (found && (!first || found < *mark)) {
            first = list;
            *mark = found;
        }
    }
    return first;
}

void long_list_dump(const json_t *value, FILE *stream, size_t flags) {
    if (!unprinted) {
        json_dumpf(value, stream, flags);
        return;
    }
    AUTO_FREE char *text = json_dumps(value, flags);
    const char *rest = text;
    const char *mark = NULL;
    for (const struct long_list *list; (list = find_first(rest, &mark));) {
        const char *quote = mark - 1;
        const char *blank = quote;
        while (blank[-1] != '[')
            blank--;
        AUTO_FREE char *line_start = text_copy_part(blank, (size_t)(quote - blank));
        fwrite(rest, 1, (size_t)(quote - rest), stream);
        print_items(list, line_start, stream, flags);
        rest = mark + strlen(list->mark) + 1;
    }
    fputs(rest, stream);
    while (unprinted) {
        AUTO_FREE struct long_list *list = unprinted;
        unprinted = list->next;
        free(list->mark);
    }
}
