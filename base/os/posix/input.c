#include "base/os/input.h"

#include "base/os/system.h"

#include <errno.h>
#include <sys/select.h>

enum { NAP_MICROSECONDS = 100 * 1000 };

/* An interrupt restarts a read, and may well go to another thread. */
static bool await_input(int interrupts) {
    while (os_interrupt_count() == interrupts) {
        fd_set ready;
        FD_ZERO(&ready);
        FD_SET(STDIN_FILENO, &ready);
        int count = select(1, &ready, NULL, NULL, &(struct timeval){0, NAP_MICROSECONDS});
        if (count > 0 || (count < 0 && errno != EINTR))
            return true;
    }
    return false;
}

bool os_input_read_line(struct buffer *line) {
    int interrupts = os_interrupt_count();
    for (char byte = 0; byte != '\n'; buffer_add_byte(line, byte)) {
        if (!await_input(interrupts))
            return false;
        if (read(STDIN_FILENO, &byte, 1) != 1)
            return line->size > 0;
    }
    return true;
}
