/* base/os/system.h: the clock, the environment and other facts of the machine. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* "linux", "macos" or "windows". */
const char *os_name(void);

/* Readies the process: the first call in main. It may replace the arguments with UTF-8 ones. */
void os_start(int *argc, char ***argv);

/* Since 1970. */
int64_t os_now_ms(void);
/* For durations: it never goes back. */
int64_t os_steady_ms(void);
void os_sleep_ms(int64_t duration);

void os_random(void *bytes, size_t size);
unsigned os_cpu_count(void);

/* NULL if unset or empty. */
const char *os_env(const char *name);
/* The caller frees these; each may be NULL. */
char *os_user_home(void);
char *os_default_state_folder(void);
char *os_current_folder(void);
char *os_host_name(void);
/* A path by which to start this program again. The caller frees it. */
char *os_own_program(void);

/* From now on Ctrl-C and SIGTERM are counted instead of ending the process. */
void os_catch_interrupts(void);
int os_interrupt_count(void);
/* In this thread, os_interrupt_count gives `count` instead, or for NULL the process's again. */
void os_bind_interrupts(const atomic_int *count);

/* Lets a server open as many files as the system allows. */
void os_raise_file_limit(void);
/* Gives freed memory back to the system. */
void os_trim_memory(void);
