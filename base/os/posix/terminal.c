#include "base/os/terminal.h"

#include "base/os/system.h"
#include "base/text.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

bool os_is_terminal(FILE *stream) {
    return isatty(fileno(stream));
}

bool os_terminal_takes_escapes(FILE *stream) {
    return os_is_terminal(stream) && !text_equal(os_env("TERM"), "dumb");
}

unsigned os_terminal_width(FILE *stream) {
    struct winsize size;
    return ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

void os_terminal_echo(bool on) {
    struct termios mode;
    if (tcgetattr(STDIN_FILENO, &mode) != 0)
        return;
    mode.c_lflag = on ? mode.c_lflag | ECHO | ISIG : mode.c_lflag & ~(tcflag_t)(ECHO | ISIG);
    mode.c_cc[VEOL] = on ? _POSIX_VDISABLE : CONTROL_C;
    tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

bool os_input_is_waiting(void) {
    int count = 0;
    return !isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, FIONREAD, &count) == 0 && count > 0;
}

struct tm os_local_time(int64_t time_ms) {
    time_t seconds = (time_t)(time_ms / 1000);
    struct tm local = {0};
    localtime_r(&seconds, &local);
    return local;
}

struct tm os_utc_time(int64_t time_ms) {
    time_t seconds = (time_t)(time_ms / 1000);
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);
    return utc;
}
