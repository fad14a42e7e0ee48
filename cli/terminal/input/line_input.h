/* cli/terminal/input/line_input.h: reads what a person types, while other threads have things to
 * show. It calls its hooks in the thread that runs it, and only they print. */
#pragma once

#include "base/string_list.h"

struct line_hooks {
    /* At the start, after each other hook but `prompt`, and after a wake. False ends the run. */
    bool (*update)(void *context);
    /* NULL while no line is wanted. One that the user `is_typing` must get a prompt. Before it
     * gives one, it leaves the cursor at the start of an empty line. */
    const char *(*prompt)(void *context, bool is_typing);
    /* `text` may be empty, or have many lines. */
    void (*enter)(void *context, const char *text);
    /* Ctrl-C. Returns whether there was something to interrupt. */
    bool (*interrupt)(void *context);
    /* Ctrl-D or the end of the input, or else the number of the signal that asks to end. */
    void (*end)(void *context, int signal_number);
    /* Adds the words that may stand for `word`, which ends at the cursor, in `line`. */
    void (*complete)(void *context, const char *line, const char *word, struct string_list *out);
    void *context;
};

struct line_input {
    void (*run)(struct line_input *input);
    /* The one call for other threads. */
    void (*wake)(struct line_input *input);
    /* A hook calls this before it prints. The unfinished line comes back by itself. */
    void (*hide)(struct line_input *input);
    /* Leaves the terminal and the signals as they were found, or takes them back. */
    void (*lend)(struct line_input *input, bool is_lent);
    void (*close)(struct line_input *input);
};

/* With editing, and a history that is kept in that file. NULL where there is no terminal for it, or
 * no libedit. */
struct line_input *line_editor_open(const struct line_hooks *hooks, const char *history_file);
/* Leaves editing to the terminal, and reads only while there is a prompt. A line that ends in a
 * backslash goes on in the next. */
struct line_input *line_reader_open(const struct line_hooks *hooks);
