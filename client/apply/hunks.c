#include "client/apply/hunks.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdint.h>

static struct span take_line(const char **text) {
    struct span line = {*text, strcspn(*text, "\n")};
    line.size += line.data[line.size] == '\n';
    *text += line.size;
    return line;
}

static bool ends_line(struct span text) {
    return text.size > 0 && text.data[text.size - 1] == '\n';
}

static struct span without_ending(struct span text) {
    if (ends_line(text))
        text.size -= text.size > 1 && text.data[text.size - 2] == '\r' ? 2 : 1;
    return text;
}

static void hunk_free(struct hunk *hunk) {
    free(hunk->lines);
    free(hunk->rewritten);
}

static void add_line(struct hunk *hunk, struct hunk_line line) {
    hunk->lines = memory_make_room(hunk->lines, hunk->count, &hunk->capacity, sizeof line);
    hunk->lines[hunk->count++] = line;
}

/* A backslash says that the line before it has no newline. */
static void read_line(struct hunk *hunk, struct span line) {
    if (*line.data != '\\')
        add_line(hunk, (struct hunk_line){*line.data, {line.data + 1, line.size - 1}});
    else if (hunk->count > 0 && ends_line(hunk->lines[hunk->count - 1].text))
        hunk->lines[hunk->count - 1].text.size--;
}

static struct hunk *add_hunk(struct hunks *hunks, struct hunk hunk) {
    hunks->items = memory_make_room(hunks->items, hunks->count, &hunks->capacity, sizeof hunk);
    hunks->items[hunks->count] = hunk;
    return &hunks->items[hunks->count++];
}

/* Reads "-3,4" or "+3". A range of no lines is given by the line before it. */
static size_t read_start(const char *range) {
    char *rest = NULL;
    size_t number = strtoul(range + 1, &rest, 10);
    return text_starts_with(rest, ",0 ") ? number : number - 1;
}

void hunks_read(const char *patch, struct hunks *out) {
    for (struct hunk *hunk = NULL; *patch;) {
        struct span line = take_line(&patch);
        if (*line.data == '@') {
            const char *heading = strstr(line.data, " @@") + strlen(" @@");
            hunk = add_hunk(out, (struct hunk){.old_start = read_start(strchr(line.data, '-')),
                                               .new_start = read_start(strchr(line.data, '+')),
                                               .heading = {heading, strcspn(heading, "\n")}});
        } else if (hunk) {
            read_line(hunk, line);
        }
    }
}

void hunks_add_empty(struct hunks *hunks) {
    add_hunk(hunks, (struct hunk){0});
}

void hunks_free(struct hunks *hunks) {
    for (size_t i = 0; i < hunks->count; i++)
        hunk_free(&hunks->items[i]);
    free(hunks->items);
    *hunks = (struct hunks){0};
}

/* Of the first `end` lines, those that do not have this origin. */
static size_t count_without(const struct hunk *hunk, size_t end, char origin) {
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += hunk->lines[i].origin != origin;
    return count;
}

static void write_range(struct buffer *out, char sign, size_t start, size_t count) {
    buffer_format(out, " %c%zu", sign, start + (count > 0));
    if (count != 1)
        buffer_format(out, ",%zu", count);
}

void hunk_write(const struct hunk *hunk, struct buffer *out) {
    buffer_add_text(out, "@@");
    write_range(out, '-', hunk->old_start, count_without(hunk, hunk->count, '+'));
    write_range(out, '+', hunk->new_start, count_without(hunk, hunk->count, '-'));
    buffer_format(out, " @@%.*s\n", (int)hunk->heading.size,
                  hunk->heading.size > 0 ? hunk->heading.data : "");
    for (const struct hunk_line *line = hunk->lines; line < hunk->lines + hunk->count; line++) {
        buffer_add_byte(out, line->origin);
        buffer_add(out, line->text.data, line->text.size);
        if (!ends_line(line->text))
            buffer_add_text(out, "\n\\ No newline at end of file\n");
    }
}

/* Where the run of context, or of changed lines, ends that starts at `at`. */
static size_t skip(const struct hunk *hunk, size_t at, bool context) {
    while (at < hunk->count && (hunk->lines[at].origin == ' ') == context)
        at++;
    return at;
}

size_t hunk_piece_count(const struct hunk *hunk) {
    if (hunk->rewritten)
        return 1;
    size_t count = 0;
    for (size_t at = 0; (at = skip(hunk, at, true)) < hunk->count; at = skip(hunk, at, false))
        count++;
    return count;
}

static void add_pieces(struct hunks *hunks, const struct hunk *whole) {
    size_t old_start = whole->old_start;
    size_t new_start = whole->new_start;
    for (size_t start = 0; skip(whole, start, true) < whole->count;) {
        size_t next = skip(whole, skip(whole, start, true), false);
        struct hunk *piece = add_hunk(hunks, (struct hunk){.old_start = old_start,
                                                           .new_start = new_start,
                                                           .heading = whole->heading});
        for (size_t at = start, end = skip(whole, next, true); at < end; at++)
            add_line(piece, whole->lines[at]);
        old_start += count_without(piece, next - start, '+');
        new_start += count_without(piece, next - start, '-');
        start = next;
    }
}

void hunks_split(struct hunks *hunks, size_t index) {
    struct hunks split = {0};
    for (size_t i = 0; i < hunks->count; i++)
        if (i == index)
            add_pieces(&split, &hunks->items[i]);
        else
            add_hunk(&split, hunks->items[i]);
    free(hunks->items[index].lines);
    free(hunks->items);
    *hunks = split;
}

/* An editor may change every line's ending. NULL if the hunk has both kinds. */
static const char *ending_of(const struct hunk *hunk) {
    bool seen[3] = {0};
    for (size_t i = 0; i < hunk->count; i++)
        seen[hunk->lines[i].text.size - without_ending(hunk->lines[i].text).size] = true;
    return !seen[2] ? "\n" : !seen[1] ? "\r\n" : NULL;
}

/* Drops comments and the header, and undoes what editors do to line ends and to blank lines. */
static char *tidy(const char *text, const char *ending) {
    struct buffer out = {0};
    while (*text) {
        struct span line = take_line(&text);
        struct span bare = without_ending(line);
        if (*line.data == '#' || text_starts_with(line.data, "@@"))
            continue;
        if (bare.size == 0)
            buffer_add_byte(&out, ' ');
        buffer_add(&out, bare.data, bare.size);
        bool is_crlf = line.size - bare.size == 2;
        buffer_add_text(&out, *text == '\\' ? "\n" : ending ? ending : is_crlf ? "\r\n" : "\n");
    }
    return buffer_take(&out);
}

static struct span trimmed(struct span text) {
    while (text.size > 0 && strchr(" \t\r\n", text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Gives the edited hunk's old lines their exact bytes back. */
static bool match_old_lines(const struct hunk *hunk, struct hunk *edited, struct error *err) {
    size_t at = 0;
    for (size_t i = 0; i < edited->count; i++) {
        struct hunk_line *line = &edited->lines[i];
        struct span typed = trimmed(line->text);
        if (line->origin == '+')
            continue;
        if (line->origin != ' ' && line->origin != '-')
            return error_set(err, ERROR_BAD_REQUEST, "a line starts with none of ' ', '-' and '+'");
        while (at < hunk->count && hunk->lines[at].origin == '+')
            at++;
        if (at == hunk->count || trimmed(hunk->lines[at].text).size != typed.size ||
            memcmp(hunk->lines[at].text.data, typed.data, typed.size) != 0)
            return error_set(err, ERROR_BAD_REQUEST, "the file does not have \"%.*s\" there",
                             (int)SMALLER(typed.size, 200), typed.data);
        line->text = hunk->lines[at++].text;
    }
    return count_without(hunk, at, '+') == count_without(hunk, hunk->count, '+') ||
           error_set(err, ERROR_BAD_REQUEST, "some of the file's lines are missing at its end");
}

bool hunk_rewrite(struct hunk *hunk, const char *text, struct error *err) {
    AUTO(hunk_free) struct hunk edited = {.rewritten = tidy(text, ending_of(hunk))};
    for (const char *rest = edited.rewritten; *rest;)
        read_line(&edited, take_line(&rest));
    if (edited.count == 0)
        return error_set(err, ERROR_CANCELLED, "the hunk was emptied");
    if (!match_old_lines(hunk, &edited, err))
        return false;
    /* The lines move to one text of the hunk's own, since they now point into two. */
    struct buffer own = {0};
    for (size_t i = 0; i < edited.count; i++)
        buffer_add(&own, edited.lines[i].text.data, edited.lines[i].text.size);
    const char *at = buffer_text(&own);
    for (size_t i = 0; i < edited.count; at += edited.lines[i++].text.size)
        edited.lines[i].text.data = at;
    hunk_free(hunk);
    hunk->rewritten = own.data;
    hunk->lines = STEAL(edited.lines);
    hunk->count = hunk->capacity = edited.count;
    return true;
}

struct copier {
    const char *rest;
    size_t line;
    const bool *removed;
    struct buffer *out;
};

/* A line that had no newline gets one if it is no longer the last. */
static void put_line(struct buffer *out, struct span text) {
    if (out->size > 0 && out->data[out->size - 1] != '\n')
        buffer_add_byte(out, '\n');
    buffer_add(out, text.data, text.size);
}

static void copy_old_lines(struct copier *copier, size_t end) {
    for (; copier->line < end && *copier->rest; copier->line++) {
        struct span text = take_line(&copier->rest);
        if (!copier->removed[copier->line])
            put_line(copier->out, text);
    }
}

static void mark_removed_lines(const struct hunk *hunk, bool *removed) {
    for (size_t i = 0, old = hunk->old_start; i < hunk->count;
         old += hunk->lines[i++].origin != '+')
        removed[old] |= hunk->lines[i].origin == '-';
}

static void put_added_lines(const struct hunk *hunk, struct copier *copier) {
    for (size_t i = 0, old = hunk->old_start; i < hunk->count;
         old += hunk->lines[i++].origin != '+')
        if (hunk->lines[i].origin == '+') {
            copy_old_lines(copier, old);
            put_line(copier->out, hunk->lines[i].text);
        }
}

void hunks_apply(const struct hunks *hunks, const char *old_text, struct buffer *out) {
    /* First, since a rewritten hunk may remove a line that it shares with the one before it. */
    AUTO_FREE bool *removed = memory_alloc(strlen(old_text) + 1);
    for (size_t i = 0; i < hunks->count; i++)
        if (hunks->items[i].answer == HUNK_TAKEN)
            mark_removed_lines(&hunks->items[i], removed);

    struct copier copier = {old_text, 0, removed, out};
    for (size_t i = 0; i < hunks->count; i++)
        if (hunks->items[i].answer == HUNK_TAKEN)
            put_added_lines(&hunks->items[i], &copier);
    copy_old_lines(&copier, SIZE_MAX);
}
