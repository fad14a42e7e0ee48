/* sandbox/helper/helper_internal.h: the parts of the helper. It has one thread and a short life, so
 * a failure is reported and ends it, and memory is not freed. */
#pragma once

#include "sandbox/helper/protocol.h"

#include <stdbool.h>
#include <sys/types.h>

/* Each list ends with NULL. */
struct plan {
    char **arguments;
    char **variables;
    char **programs;
    const char *folder;
    const char *mark;
    const char *canary;
    unsigned long processes;
    unsigned long required;
};

/* link.c */
/* `descriptor` goes with it, unless it is -1. */
void report_send(struct report report, int descriptor);
/* Reports "WHAT SUBJECT: errno's text". */
_Noreturn void report_failure(enum report_kind kind, const char *what, const char *subject);
struct plan plan_receive(void);

/* program.c */
pid_t program_start(const struct plan *plan);
/* Until it ends, or guestroom hangs up. Returns its exit code. */
int program_await(pid_t program);
void program_end_descendants(pid_t program, const char *mark);

/* canary.c */
int canary_main(char **arguments);

/* system_linux.c, system_macos.c */
/* Closes stray descriptors, and adopts orphans from now on. */
void system_ready_helper(void);
/* From the program. guestroom can't adjust the helper after this either. */
void system_shield_helper(void);
/* The findings of enum finding that only this system can make. */
unsigned system_findings(void);
/* For the canary, which is its jail's only program. Nothing that is read is kept. */
bool system_shows_other_environment(void);
/* What the System V segments that it can see take, in memory and in swap. */
uint64_t system_segment_bytes(void);
/* In the child, just before the program starts. A failure sets errno. */
bool system_restrain_program(const struct plan *plan);
