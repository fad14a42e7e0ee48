#include "cli/terminal/input/posix/keyboard.h"

#include "base/memory.h"
#include "base/os/posix/descriptor.h"
#include "base/text.h"
#include "base/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/select.h>
#include <termios.h>

/* How long the rest of an escape sequence, and of a paste, is waited for. */
enum { SEQUENCE_MS = 100, PASTE_MS = 3000, CHUNK = 4096 };
enum { CONTROL_C = 3, CONTROL_Z = 26, CONTROL_BACKSLASH = 28 };

#define BRACKETS_ON "\033[?2004h"
#define BRACKETS_OFF "\033[?2004l"
#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"

static const int signals[] = {SIGINT,   SIGTERM, SIGHUP,  SIGTSTP,
                              SIGWINCH, SIGCONT, SIGQUIT, SIGABRT};

static struct termios found;
static struct termios editing;
static struct sigaction found_actions[COUNT_OF(signals)];
static atomic_bool has_come[COUNT_OF(signals)];
static atomic_bool is_woken;
static int alarm_pipe[2] = {-1, -1};
static struct buffer unread;
static bool has_ended;
static atomic_bool has_hung_up;

static void put(int fd, const char *text) {
    if (write(fd, text, strlen(text)) < 0)
        return;
}

static void set_terminal(bool for_editing) {
    tcsetattr(STDIN_FILENO, TCSANOW, for_editing ? &editing : &found);
    put(STDOUT_FILENO, for_editing ? BRACKETS_ON : BRACKETS_OFF);
}

static void note_signal(int number) {
    int saved = errno;
    if (number == SIGQUIT || number == SIGABRT) {
        set_terminal(false);
        signal(number, SIG_DFL);
        raise(number);
    }
    /* A window that closes is reported by the shell, the kernel and the next read. */
    bool is_news = number != SIGHUP || !atomic_exchange(&has_hung_up, true);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signals[i] == number && is_news)
            has_come[i] = true;
    put(alarm_pipe[1], "!");
    errno = saved;
}

static void take_signals(bool takes) {
    const struct sigaction ours = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        if (takes)
            sigaction(signals[i], NULL, &found_actions[i]);
        if (found_actions[i].sa_handler != SIG_IGN)
            sigaction(signals[i], takes ? &ours : &found_actions[i], NULL);
    }
}

bool keyboard_open(void) {
    if (tcgetattr(STDIN_FILENO, &found) != 0 || !os_pipe(alarm_pipe))
        return false;
    fcntl(alarm_pipe[0], F_SETFL, O_NONBLOCK);
    fcntl(alarm_pipe[1], F_SETFL, O_NONBLOCK);
    take_signals(true);
    return true;
}

void keyboard_begin(void) {
    tcgetattr(STDIN_FILENO, &editing);
    editing.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG | IEXTEN);
    editing.c_iflag &= ~(tcflag_t)(ICRNL | INLCR);
    editing.c_cc[VMIN] = 1;
    editing.c_cc[VTIME] = 0;
    set_terminal(true);
}

void keyboard_lend(bool is_lent) {
    fflush(stdout);
    if (is_lent)
        set_terminal(false);
    take_signals(!is_lent);
    if (!is_lent)
        set_terminal(true);
}

void keyboard_suspend(bool with_its_group) {
    keyboard_lend(true);
    kill(with_its_group ? 0 : getpid(), SIGTSTP);
    keyboard_lend(false);
}

void keyboard_close(void) {
    keyboard_lend(true);
    os_close(&alarm_pipe[0]);
    os_close(&alarm_pipe[1]);
    buffer_free(&unread);
}

void keyboard_wake(void) {
    if (!atomic_exchange(&is_woken, true))
        put(alarm_pipe[1], "!");
}

static void read_some(void) {
    ssize_t got = read(STDIN_FILENO, buffer_reserve(&unread, CHUNK), CHUNK);
    buffer_resize(&unread, unread.size + (size_t)LARGER(got, 0));
    if (got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN)) {
        has_ended = true;
        note_signal(SIGHUP);
    }
}

/* False if nothing came in time. select, since macOS's poll does not take every terminal. */
static bool await_bytes(int most_ms) {
    size_t before = unread.size;
    fd_set ready;
    int count = 0;
    do {
        FD_ZERO(&ready);
        if (!has_ended)
            FD_SET(STDIN_FILENO, &ready);
        if (most_ms < 0)
            FD_SET(alarm_pipe[0], &ready);
        struct timeval wait = {most_ms / 1000, most_ms % 1000 * 1000};
        count = select(alarm_pipe[0] + 1, &ready, NULL, NULL, most_ms < 0 ? NULL : &wait);
    } while (count < 0 && errno == EINTR);
    if (count > 0 && FD_ISSET(STDIN_FILENO, &ready))
        read_some();
    return unread.size > before;
}

static bool take_sequence(const char *sequence) {
    size_t size = strlen(sequence);
    while (memcmp(unread.data, sequence, SMALLER(size, unread.size)) == 0) {
        if (unread.size >= size) {
            buffer_drop_front(&unread, size);
            return true;
        }
        if (!await_bytes(SEQUENCE_MS))
            break;
    }
    return false;
}

static void take_paste(struct buffer *pasted) {
    const size_t mark = strlen(PASTE_END);
    const char *end = NULL;
    size_t searched = 0;
    do {
        end = text_find_bytes(unread.data + searched, unread.size - searched, PASTE_END, mark);
        searched = unread.size - SMALLER(unread.size, mark);
    } while (!end && await_bytes(PASTE_MS));
    size_t size = end ? (size_t)(end - unread.data) : unread.size;
    AUTO_BUFFER struct buffer text = {0};
    /* Terminals send a paste's newlines as Enter. */
    for (size_t i = 0; i < size; i++) {
        if (unread.data[i] != '\r')
            buffer_add_byte(&text, unread.data[i]);
        else if (unread.data[i + 1] != '\n')
            buffer_add_byte(&text, '\n');
    }
    utf8_add_repaired(pasted, buffer_text(&text), text.size);
    buffer_drop_front(&unread, end ? size + mark : size);
}

static struct key take_key(struct buffer *pasted) {
    if (take_sequence(PASTE_START)) {
        take_paste(pasted);
        return (struct key){KEY_PASTE, 0};
    }
    if (take_sequence("\033\r") || take_sequence("\033\n"))
        return (struct key){KEY_NEW_LINE, 0};
    while (utf8_whole_size(unread.data, unread.size) == 0 && await_bytes(SEQUENCE_MS))
        continue;
    uint32_t character = 0;
    size_t size = utf8_decode(unread.data, unread.size, &character);
    buffer_drop_front(&unread, LARGER(size, 1));
    if (character == CONTROL_BACKSLASH)
        raise(SIGQUIT);
    return character == CONTROL_C   ? (struct key){KEY_INTERRUPT, 0}
           : character == CONTROL_Z ? (struct key){KEY_SUSPEND, 0}
                                    : (struct key){KEY_CHARACTER, size ? character : 0xFFFD};
}

static struct key key_for_signal(int number) {
    /* While the process was stopped, a shell may have set the terminal its own way. */
    if (number == SIGCONT)
        set_terminal(true);
    return (struct key){number == SIGINT                        ? KEY_INTERRUPT
                        : number == SIGTSTP                     ? KEY_SUSPEND
                        : number == SIGTERM || number == SIGHUP ? KEY_END
                                                                : KEY_REDRAW,
                        (uint32_t)number};
}

struct key keyboard_read(struct buffer *pasted) {
    for (;; await_bytes(-1)) {
        for (char drained[64]; read(alarm_pipe[0], drained, sizeof drained) > 0;)
            continue;
        for (size_t i = 0; i < COUNT_OF(signals); i++)
            if (atomic_exchange(&has_come[i], false))
                return key_for_signal(signals[i]);
        /* Keys come first, so that Ctrl-C gets through a flood of output. */
        if (unread.size > 0 || await_bytes(0))
            return take_key(pasted);
        if (atomic_exchange(&is_woken, false))
            return (struct key){KEY_WAKE, 0};
    }
}
