/* cli/terminal/input/posix/keyboard.h: the terminal's keys and pastes, and the signals that concern
 * whoever holds it. There is one for the process. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

enum key_kind {
    KEY_CHARACTER,
    KEY_PASTE,
    /* Alt-Enter. */
    KEY_NEW_LINE,
    KEY_WAKE,
    /* The window has another size, or the process was stopped and has gone on. */
    KEY_REDRAW,
    /* These come by a key or by a signal. */
    KEY_INTERRUPT,
    KEY_SUSPEND,
    /* SIGTERM or SIGHUP, or the terminal has gone. */
    KEY_END,
};

struct key {
    enum key_kind kind;
    /* The character, or the signal's number. */
    uint32_t value;
};

/* Notes how the terminal is set, and takes the signals. */
bool keyboard_open(void);
/* Once libedit has had its way with the terminal: sets it for editing. */
void keyboard_begin(void);
/* Puts the terminal and the signals back as they were found, or takes them again. */
void keyboard_lend(bool is_lent);
/* Stops the process until it is brought back. */
void keyboard_suspend(bool with_its_group);
void keyboard_close(void);

/* Waits. A paste is added to `pasted`, as UTF-8 with plain newlines. */
struct key keyboard_read(struct buffer *pasted);
/* From any thread. */
void keyboard_wake(void);
