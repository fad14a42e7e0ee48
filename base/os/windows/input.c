#include "base/os/input.h"

#include "base/memory.h"
#include "base/os/system.h"
#include "base/os/terminal.h"
#include "base/os/windows/win32.h"

enum { LINE_MOST = 32 * 1024, CONTROL_Z = 26, HANDLER_MS = 50 };

/* A paste comes as keys, faster than anyone types. */
static bool has_more_keys(HANDLE console) {
    INPUT_RECORD records[16];
    DWORD count = 0;
    PeekConsoleInputW(console, records, COUNT_OF(records), &count);
    for (DWORD i = 0; i < count; i++)
        if (records[i].EventType == KEY_EVENT && records[i].Event.KeyEvent.bKeyDown &&
            records[i].Event.KeyEvent.uChar.UnicodeChar)
            return true;
    return false;
}

static bool read_console(struct buffer *line) {
    HANDLE console = handle_of(STDIN_FILENO);
    AUTO_FREE wchar_t *wide = memory_resize(NULL, LINE_MOST + 1, sizeof *wide);
    do {
        DWORD count = 0;
        if (!ReadConsoleW(console, wide, LINE_MOST, &count, NULL) || count == 0) {
            /* Ctrl-C ends the read before its handler has run. */
            os_sleep_ms(HANDLER_MS);
            return false;
        }
        if (*wide == CONTROL_Z)
            break;
        wide[count] = L'\0';
        AUTO_FREE char *text = narrow_text(wide);
        buffer_add_text(line, text ? text : "");
    } while (has_more_keys(console));
    return line->size > 0;
}

bool os_input_read_line(struct buffer *line) {
    if (os_is_terminal(stdin))
        return read_console(line);
    for (char byte = 0; byte != '\n' && read(STDIN_FILENO, &byte, 1) == 1;)
        buffer_add_byte(line, byte);
    return line->size > 0;
}
