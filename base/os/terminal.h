/* base/os/terminal.h: what a standard stream is connected to, and the clock on the wall. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

bool os_is_terminal(FILE *stream);
/* Whether the stream is a terminal that obeys ANSI escapes, switching them on where need be. */
bool os_terminal_takes_escapes(FILE *stream);
/* In columns; 0 if unknown. */
unsigned os_terminal_width(FILE *stream);
/* Whether what is typed on standard input is shown. While it is not, Ctrl-C ends the read and not
 * the process, which would leave the terminal mute: it is read as CONTROL_C, or as the end. */
enum { CONTROL_C = 3 };
void os_terminal_echo(bool on);

/* Whether standard input is a pipe or a file with bytes that could be read this moment. */
bool os_input_is_waiting(void);

/* `time_ms` is since 1970. */
struct tm os_local_time(int64_t time_ms);
struct tm os_utc_time(int64_t time_ms);
