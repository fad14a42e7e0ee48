#include "transfer/edits/patch_internal.h"

#include "base/text.h"
#include "transfer/git_library.h"

struct hunk_writer {
    const struct writer *to;
    struct error *err;
    bool failed;
};

static int put(struct hunk_writer *writer, const char *bytes, size_t size) {
    writer->failed = writer->failed || !writer_write(writer->to, bytes, size, writer->err);
    return writer->failed ? GIT_EUSER : 0;
}

static int write_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *writer) {
    (void)delta;
    return put(writer, hunk->header, hunk->header_len);
}

static int write_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
                      const git_diff_line *line, void *writer) {
    (void)delta;
    (void)hunk;
    /* The other origins are the note that a last line has no newline, which has no prefix. */
    if (line->origin == GIT_DIFF_LINE_CONTEXT || line->origin == GIT_DIFF_LINE_ADDITION ||
        line->origin == GIT_DIFF_LINE_DELETION)
        put(writer, &line->origin, 1);
    return put(writer, line->content, line->content_len);
}

static bool write_diff(const struct buffer *before, const struct buffer *after,
                       git_diff_hunk_cb on_hunk, const struct writer *to, struct error *err) {
    git_library_start();

    git_diff_options options;
    git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
    struct hunk_writer writer = {to, err, false};
    if (git_diff_buffers(buffer_text(before), before->size, NULL, buffer_text(after), after->size,
                         NULL, &options, NULL, NULL, on_hunk, write_line, &writer) == 0)
        return true;
    const git_error *cause = git_error_last();
    if (!writer.failed)
        error_format(err, ERROR_SYSTEM, "cannot compare two files: %s",
                     cause ? cause->message : "libgit2 gives no cause");
    return false;
}

static size_t count_lines(const struct buffer *text) {
    size_t lines = 1;
    for (size_t i = 0; i + 1 < text->size; i++)
        lines += text->data[i] == '\n';
    return lines;
}

bool patch_write_hunks(const struct buffer *before, const struct buffer *after,
                       const struct writer *to, struct error *err) {
    if (!patch_is_shuffled(before, after))
        return write_diff(before, after, write_hunk, to, err);
    const struct buffer nothing = {0};
    AUTO_FREE char *header =
        text_format("@@ -1,%zu +1,%zu @@\n", count_lines(before), count_lines(after));
    return writer_write(to, header, strlen(header), err) &&
           write_diff(before, &nothing, NULL, to, err) &&
           write_diff(&nothing, after, NULL, to, err);
}
