#include "base/os/terminal.h"

#include "base/os/windows/win32.h"

static HANDLE handle_under(FILE *stream) {
    return handle_of(fileno(stream));
}

/* isatty would also say yes to NUL. */
bool os_is_terminal(FILE *stream) {
    DWORD mode = 0;
    return GetConsoleMode(handle_under(stream), &mode);
}

static bool switch_mode(FILE *stream, DWORD flag, bool on) {
    DWORD mode = 0;
    return GetConsoleMode(handle_under(stream), &mode) &&
           SetConsoleMode(handle_under(stream), on ? mode | flag : mode & ~flag);
}

bool os_terminal_takes_escapes(FILE *stream) {
    return switch_mode(stream, ENABLE_VIRTUAL_TERMINAL_PROCESSING, true);
}

unsigned os_terminal_width(FILE *stream) {
    CONSOLE_SCREEN_BUFFER_INFO screen;
    if (!GetConsoleScreenBufferInfo(handle_under(stream), &screen))
        return 0;
    return (unsigned)(screen.srWindow.Right - screen.srWindow.Left + 1);
}

void os_terminal_echo(bool on) {
    switch_mode(stdin, ENABLE_ECHO_INPUT, on);
}

bool os_input_is_waiting(void) {
    HANDLE input = handle_under(stdin);
    DWORD count = 0;
    LARGE_INTEGER size, at;
    if (GetFileType(input) == FILE_TYPE_PIPE)
        return PeekNamedPipe(input, NULL, 0, NULL, &count, NULL) && count > 0;
    return GetFileType(input) == FILE_TYPE_DISK && GetFileSizeEx(input, &size) &&
           SetFilePointerEx(input, (LARGE_INTEGER){0}, &at, FILE_CURRENT) &&
           at.QuadPart < size.QuadPart;
}

struct tm os_local_time(int64_t time_ms) {
    time_t seconds = time_ms / 1000;
    struct tm local = {0};
    localtime_s(&local, &seconds);
    return local;
}

struct tm os_utc_time(int64_t time_ms) {
    time_t seconds = time_ms / 1000;
    struct tm utc = {0};
    gmtime_s(&utc, &seconds);
    return utc;
}
