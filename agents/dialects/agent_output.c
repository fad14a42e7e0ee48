#include "agents/dialects/agent_output.h"

#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"

/* A longer line is a tool's result, such as an image, and is skipped. */
enum { LONGEST_LINE = 8 * MB, NOISE_SIZE = 700 };

struct output output_start(const struct dialect *dialect, struct transcript transcript) {
    return (struct output){
        .dialect = dialect,
        .transcript = transcript,
        .noise = {.tail_size = NOISE_SIZE},
        .noise_redactor = {.secrets = transcript.redactor.secrets},
    };
}

void output_restart(struct output *output, event_listener *emit, void *context) {
    transcript_restart(&output->transcript, emit, context);
    free(excerpt_take(&output->noise));
}

void output_free(struct output *output) {
    transcript_free(&output->transcript);
    buffer_free(&output->line);
    buffer_free(&output->noise.kept);
    buffer_free(&output->noise_redactor.held);
}

/* The value of the \uXXXX escape that `text` starts with, or -1. */
static long escape_at(const char *text) {
    if (!text_starts_with(text, "\\u"))
        return -1;
    char digits[5];
    text_store(digits, sizeof digits, text + 2);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

static bool is_surrogate(long value, long first) {
    return value >= first && value < first + 0x400;
}

/* JavaScript writes NULs and halves of surrogate pairs, and jansson would refuse the whole line. */
static void mend_escapes(char *text) {
    static const char replacement[] = {'f', 'f', 'f', 'd'};
    for (char *at = strchr(text, '\\'); at && at[1]; at = strchr(at + 2, '\\')) {
        long value = escape_at(at);
        if (is_surrogate(value, 0xd800) && is_surrogate(escape_at(at + 6), 0xdc00))
            at += 6;
        else if (value == 0 || is_surrogate(value, 0xd800) || is_surrogate(value, 0xdc00))
            memcpy(at + 2, replacement, sizeof replacement);
    }
}

static json_t *parse_leniently(struct buffer *bytes) {
    json_t *value = json_parse_pruned(bytes);
    if (value || *buffer_text(bytes) != '{')
        return value;
    AUTO_BUFFER struct buffer text = {0};
    utf8_add_repaired(&text, bytes->data, bytes->size);
    mend_escapes(text.data);
    return json_parse_pruned(&text);
}

static void add_stray_line(struct output *output) {
    AUTO_FREE char *safe = secrets_redact(output->noise_redactor.secrets, output->line.data);
    excerpt_add(&output->noise, safe, strlen(safe));
    excerpt_add(&output->noise, "\n", 1);
}

static void end_line(struct output *output) {
    if (output->line.size > 0) {
        AUTO_JSON json_t *event = parse_leniently(&output->line);
        if (json_is_object(event))
            output->dialect->read_event(&output->transcript, event);
        else
            add_stray_line(output);
    }
    buffer_resize(&output->line, 0);
    output->line_too_long = false;
}

static void add_to_line(struct output *output, const char *bytes, size_t size) {
    if (output->line.size + size > LONGEST_LINE) {
        output->line_too_long = true;
        buffer_free(&output->line);
    }
    if (!output->line_too_long)
        buffer_add(&output->line, bytes, size);
}

void output_read(struct output *output, const char *bytes, size_t size) {
    if (!output->dialect->read_event) {
        transcript_bytes(&output->transcript, bytes, size);
        return;
    }
    for (const char *end = NULL; size > 0 && (end = memchr(bytes, '\n', size));) {
        size_t length = (size_t)(end - bytes);
        add_to_line(output, bytes, length);
        end_line(output);
        bytes += length + 1;
        size -= length + 1;
    }
    add_to_line(output, bytes, size);
}

void output_read_errors(struct output *output, const char *bytes, size_t size) {
    AUTO_BUFFER struct buffer safe = {0};
    redactor_feed(&output->noise_redactor, bytes, size, &safe);
    excerpt_add(&output->noise, safe.data, safe.size);
}

void output_read_report(struct output *output, const struct buffer *report) {
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, buffer_text(report), report->size);
    AUTO_JSON json_t *parsed = parse_leniently(&text);
    output->dialect->read_report(&output->transcript, parsed);
}

static char *take_noise(struct output *output) {
    AUTO_BUFFER struct buffer safe = {0};
    redactor_finish(&output->noise_redactor, &safe);
    excerpt_add(&output->noise, safe.data, safe.size);
    return text_trim(excerpt_take(&output->noise));
}

static void explain_failure(struct output *output, const char *title, int exit_code,
                            struct error *failure) {
    const struct transcript *transcript = &output->transcript;
    AUTO_FREE char *noise = take_noise(output);
    const char *cause = transcript->failure ? transcript->failure : noise;
    AUTO_BUFFER struct buffer what = {0};
    if (transcript->verdict == VERDICT_FAILED)
        buffer_add_text(&what, "failed");
    else if (exit_code < 0)
        buffer_add_text(&what, "was stopped");
    else
        buffer_format(&what, "exited with code %d%s", exit_code,
                      output->dialect->read_event ? " and gave no result" : "");
    error_format(failure, ERROR_AGENT_FAILED, "%.100s %s%s%s", title, what.data, *cause ? ": " : "",
                 cause);
}

char *output_finish(struct output *output, const char *title, int exit_code,
                    struct error *failure) {
    bool has_events = output->dialect->read_event != NULL;
    /* A process that lives on may have been frozen in the middle of a line. */
    if (has_events && !output->transcript.dialogue)
        end_line(output);
    if (has_events ? output->transcript.verdict != VERDICT_SUCCEEDED : exit_code != 0)
        explain_failure(output, title, exit_code, failure);
    return transcript_finish(&output->transcript);
}
