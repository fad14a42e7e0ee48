#include "cli/terminal/input/line_input.h"

#include "base/memory.h"
#include "base/os/input.h"
#include "base/os/system.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/utf8.h"
#include "cli/terminal/output.h"

#include <signal.h>

enum { NAP_MS = 50 };

struct line_reader {
    struct line_input input;
    struct line_hooks hooks;
    pthread_mutex_t mutex;
    pthread_cond_t woken;
    bool is_woken;
    int interrupts_seen;
};

static void nap(struct line_reader *reader) {
    LOCK_SCOPE(&reader->mutex);
    if (!reader->is_woken)
        thread_wait_ms(&reader->woken, &reader->mutex, NAP_MS);
    reader->is_woken = false;
}

/* False if there was nothing more. */
static bool read_message(struct buffer *text) {
    for (bool goes_on = true; goes_on;) {
        AUTO_BUFFER struct buffer line = {0};
        if (!os_input_read_line(&line))
            return text->size > 0;
        utf8_normalize_file(&line);
        utf8_add_repaired(text, line.data, line.size - text_ends_with(line.data, "\n"));
        goes_on = text_ends_with(buffer_text(text), "\\");
        if (goes_on)
            text->data[text->size - 1] = '\n';
    }
    return true;
}

static void read_and_enter(struct line_reader *reader, const char *prompt) {
    const struct line_hooks *hooks = &reader->hooks;
    AUTO_BUFFER struct buffer text = {0};
    if (os_is_terminal(stdin))
        output_print(stderr, STYLE_PLAIN, "%s", prompt);
    output_flush();
    bool has_text = read_message(&text);
    if (!has_text && os_is_terminal(stdin))
        output_print(stderr, STYLE_PLAIN, "\n");
    if (os_interrupt_count() > reader->interrupts_seen)
        return;
    if (has_text)
        hooks->enter(hooks->context, buffer_text(&text));
    else
        hooks->end(hooks->context, 0);
}

static void run(struct line_input *input) {
    struct line_reader *reader = (struct line_reader *)input;
    const struct line_hooks *hooks = &reader->hooks;
    while (hooks->update(hooks->context)) {
        const char *prompt = hooks->prompt(hooks->context, false);
        if (os_interrupt_count() > reader->interrupts_seen) {
            reader->interrupts_seen++;
            /* A script's later lines must not run as if nothing had happened. */
            if (!os_is_terminal(stdin) || !hooks->interrupt(hooks->context))
                hooks->end(hooks->context, SIGINT);
        } else if (prompt) {
            read_and_enter(reader, prompt);
        } else {
            nap(reader);
        }
    }
}

static void wake(struct line_input *input) {
    struct line_reader *reader = (struct line_reader *)input;
    LOCK_SCOPE(&reader->mutex);
    reader->is_woken = true;
    pthread_cond_signal(&reader->woken);
}

/* No hook is called while a line is being read. */
static void hide(struct line_input *input) {
    (void)input;
}

static void lend(struct line_input *input, bool is_lent) {
    if (!is_lent)
        ((struct line_reader *)input)->interrupts_seen = os_interrupt_count();
}

static void close_reader(struct line_input *input) {
    struct line_reader *reader = (struct line_reader *)input;
    pthread_cond_destroy(&reader->woken);
    pthread_mutex_destroy(&reader->mutex);
    free(reader);
}

struct line_input *line_reader_open(const struct line_hooks *hooks) {
    struct line_reader *reader = memory_alloc(sizeof *reader);
    reader->input = (struct line_input){run, wake, hide, lend, close_reader};
    reader->hooks = *hooks;
    pthread_mutex_init(&reader->mutex, NULL);
    pthread_cond_init(&reader->woken, NULL);
    os_catch_interrupts();
    return &reader->input;
}
