/* base/os/process.h: starts other programs. */
#pragma once

#include "base/buffer.h"
#include "base/string_list.h"

#include <stdint.h>

/* Runs a command as a shell would: sought on PATH, on our own streams and terminal, with
 * `variables` (NAME=VALUE) over our environment. Ctrl-C is left to it. *exit_code is its own, or
 * 128 and the signal that ended it. ERROR_NOT_FOUND if there is no such command. */
MUST_CHECK bool process_run_foreground(char *const *arguments, const struct string_list *variables,
                                       int *exit_code, struct error *err);

/* A program in the background, on pipes and away from our terminal. One thread uses it. */
struct process;

struct process_spec {
    /* The first is the program's full path. */
    const struct string_list *arguments;
    /* All of it: nothing is inherited. */
    const struct string_list *environment;
    /* Its standard input, or NULL. Unless that stays open for process_send, this is all of it. */
    const struct buffer *input;
    bool input_stays_open;

    /* POSIX alone: descriptors that it gets as 3, 4 and so on. */
    const int *descriptors;
    size_t descriptor_count;

    /* Windows alone, where a Job Object does the work of the jail's helper. 0 is no limit. */
    const char *folder;
    int64_t memory_bytes;
    int64_t processes;
};

enum process_stream { PROCESS_STDOUT, PROCESS_STDERR };
typedef void process_listener(void *context, enum process_stream stream, const char *bytes,
                              size_t size);

/* Nothing runs yet, but it can be woken. */
MUST_CHECK bool process_new(struct process **out, struct error *err);
MUST_CHECK bool process_start(struct process *process, const struct process_spec *spec,
                              struct error *err);
int64_t process_id(const struct process *process);

/* Adds to an input that stays open, or ends it after what was added. Neither waits. */
void process_send(struct process *process, const struct buffer *bytes);
void process_end_input(struct process *process);

/* Feeds the input and passes on output, or drops it if `listen` is NULL. Returns true, then and
 * ever after, once the program has ended and its output is drained; false after some output, a
 * process_wake, or `most_ms`. */
bool process_wait(struct process *process, int64_t most_ms, process_listener *listen, void *context,
                  int *exit_code);
/* The one call for other threads: makes the present or next process_wait return. */
void process_wake(struct process *process);

/* POSIX alone: gives it time to end by itself, and leaves its output unread. */
void process_await_exit(struct process *process, int64_t most_ms);
/* Kills its process group, or its job, and waits for it. Does nothing if it never started. */
void process_kill(struct process *process);
/* Kills it too. Accepts NULL. */
void process_free(struct process *process);
