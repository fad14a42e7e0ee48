/* sandbox/helper/protocol.h: what guestroom and its helper say to each other.
 *
 * The helper is the parent of every jailed program. Over one socket:
 *   1. it says READY, with the gateway's listener if it is inside a jail;
 *   2. guestroom sends the plan;
 *   3. it says STARTED, or why it did not start the program;
 *   4. inside a jail, it says SEGMENTS whenever the size of the jail's System V memory changes;
 *   5. it says ENDED, once the program has ended or the socket has closed, and ends what is left.
 * So guestroom stops a jail by closing the socket, and its death does the same.
 * Both ends come from one build, so the format needs no version. */
#pragma once

#include <stdint.h>

enum { HELPER_SOCKET = 3 };

/* The helper's first argument. */
/* It is process 1 of a jail. The gateway's port follows. */
#define HELPER_INSIDE "inside"
/* It is an ordinary process of the host. */
#define HELPER_OUTSIDE "outside"
/* It is the jailed program, and tries what a jail must stop: see canary.h. */
#define HELPER_CANARY "canary"

/* A plan is its size as a uint32_t, then records: one of these letters, a text and a NUL. */
enum plan_record {
    PLAN_ARGUMENT = 'a',
    PLAN_VARIABLE = 'v',
    PLAN_FOLDER = 'f',
    /* The variable by which family_list knows an orphan. */
    PLAN_MARK = 'm',
    /* A file of the host that must be out of sight. */
    PLAN_CANARY = 'c',
    /* If there are any, nothing else may be started. */
    PLAN_PROGRAM = 'p',
    /* The limit on processes, in decimal. */
    PLAN_PROCESSES = 'n',
    /* The findings without which the program must not start, in decimal. */
    PLAN_REQUIRED = 'r',
};

enum report_kind {
    REPORT_READY = 1,
    REPORT_STARTED,
    REPORT_NO_JAIL,
    REPORT_NO_PROGRAM,
    REPORT_SEGMENTS,
    REPORT_ENDED
};

/* What the helper checks for itself before it starts the program. */
enum finding {
    FOUND_FILES_CONFINED = 1 << 0,
    FOUND_NETWORK_CONFINED = 1 << 1,
    FOUND_PROJECT_READ_ONLY = 1 << 2,
    FOUND_CALLS_FILTERED = 1 << 3,
};

struct report {
    enum report_kind kind;
    /* With STARTED. */
    int32_t program_id;
    /* With SEGMENTS. */
    uint64_t segment_bytes;
    /* With NO_JAIL and NO_PROGRAM. */
    char cause[500];
};
