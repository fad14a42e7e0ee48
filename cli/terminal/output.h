/* cli/terminal/output.h: everything that the commands print. All text passes through utf8_printable
 * here, so that no caller can hand a terminal someone else's control sequences. */
#pragma once

#include "base/buffer.h"
#include "base/json.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARN, STYLE_BAD, STYLE_ACCENT };

/* Whether the stream is a terminal on which a line can be redrawn. */
bool output_is_live(FILE *stream);
/* The terminal's columns, or 80. */
size_t output_width(FILE *stream);
/* The columns that printable text takes. */
size_t output_columns(const char *text);

/* Styles show only on a terminal, and not under NO_COLOR. Newlines and tabs pass. */
void output_print(FILE *stream, enum style style, const char *format, ...) PRINTF_LIKE(3);
/* Plain text and a newline, on standard output. */
void output_line(const char *format, ...) PRINTF_LIKE(1);
/* Goes on from column `indent`, and ends the line. On a terminal, long lines break at spaces and
 * keep that indent; a line that starts with a space, such as a command to copy, stays whole. */
void output_paragraph(FILE *stream, enum style style, size_t indent, const char *text);
/* Takes back the unfinished line, such as a progress bar. Does nothing unless the stream is live.
 */
void output_erase_line(FILE *stream);

/* Sends standard output on its way. False once some of it was lost, or nobody reads it any more. */
bool output_flush(void);
/* The last call. A reader that has seen enough, such as `head`, is no failure; a full disk is. */
MUST_CHECK bool output_conclude(struct error *err);

/* These two go to standard error, behind "warning: " and "error: ". */
void output_warning(const char *format, ...) PRINTF_LIKE(1);
void output_error(const struct error *err);

/* Indented, on standard output. */
void output_json(const json_t *value);
/* On one line, and at once: for a stream of values. */
void output_json_line(const json_t *value);
bool output_has_json(void);

struct time_text {
    char text[32];
};
/* "just now", "5 min ago", "3 days ago"; "never" for 0. */
struct time_text time_ago(int64_t time_ms);
/* "2026-01-31 14:05:09", in local time. */
struct time_text time_show(int64_t time_ms);
