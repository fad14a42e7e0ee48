/* The helper's end of its socket to guestroom. */
#include "sandbox/helper/helper_internal.h"

#include "base/os/posix/descriptor.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void report_send(struct report report, int descriptor) {
    /* If guestroom is gone, the next read says so. */
    os_send(HELPER_SOCKET, &report, sizeof report, descriptor);
}

void report_failure(enum report_kind kind, const char *what, const char *subject) {
    struct report report = {.kind = kind};
    snprintf(report.cause, sizeof report.cause, "%s %.350s: %s", what, subject, strerror(errno));
    report_send(report, -1);
    _exit(EXIT_FAILURE);
}

static void receive(void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = read(HELPER_SOCKET, (char *)bytes + done, size - done);
        if (got <= 0)
            _exit(EXIT_FAILURE);
        done += (size_t)got;
    }
}

static void *allocate(size_t count, size_t size) {
    void *block = calloc(count, size);
    if (!block)
        report_failure(REPORT_NO_JAIL, "cannot read", "the plan");
    return block;
}

/* The records end with an empty one. */
static char **all_of(char *records, enum plan_record kind) {
    size_t count = 0;
    for (const char *record = records; *record; record += strlen(record) + 1)
        count++;
    char **texts = allocate(count + 1, sizeof *texts);
    char **next = texts;
    for (char *record = records; *record; record += strlen(record) + 1)
        if (*record == (char)kind)
            *next++ = record + 1;
    return texts;
}

static const char *one_of(const char *records, enum plan_record kind) {
    for (const char *record = records; *record; record += strlen(record) + 1)
        if (*record == (char)kind)
            return record + 1;
    return "";
}

struct plan plan_receive(void) {
    uint32_t size;
    receive(&size, sizeof size);
    /* The plan points into these until the helper ends. */
    static char *records;
    records = allocate((size_t)size + 2, 1);
    receive(records, size);
    return (struct plan){
        .arguments = all_of(records, PLAN_ARGUMENT),
        .variables = all_of(records, PLAN_VARIABLE),
        .programs = all_of(records, PLAN_PROGRAM),
        .folder = one_of(records, PLAN_FOLDER),
        .mark = one_of(records, PLAN_MARK),
        .canary = one_of(records, PLAN_CANARY),
        .processes = strtoul(one_of(records, PLAN_PROCESSES), NULL, 10),
        .required = strtoul(one_of(records, PLAN_REQUIRED), NULL, 10),
    };
}
