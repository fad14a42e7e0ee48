/* base/error.h: carries one failure to whoever can report it.
 * Programs match the code, so its name never changes. People read the message: cause, then remedy.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at) __attribute__((format(PRINTF_DIALECT, format_at, (format_at) + 1)))

enum error_code {
    ERROR_NONE,
    ERROR_USAGE,
    ERROR_BAD_REQUEST,
    ERROR_UNAUTHORIZED,
    ERROR_NOT_SHARED,
    ERROR_POLICY,
    ERROR_MODEL_NOT_ALLOWED,
    ERROR_UNPRICED,
    ERROR_BLOCKED,
    ERROR_NOT_FOUND,
    ERROR_METHOD_NOT_ALLOWED,
    ERROR_CONFLICT,
    ERROR_NOT_FINISHED,
    ERROR_WORKSPACE_IN_USE,
    ERROR_WORKSPACE_CHANGED,
    ERROR_DELTA_MISMATCH,
    ERROR_TOO_LARGE,
    ERROR_ARCHIVE_FORMAT,
    ERROR_ARCHIVE_CORRUPT,
    ERROR_ARCHIVE_ENCRYPTED,
    ERROR_UNSAFE_PATH,
    ERROR_QUOTA,
    ERROR_BUSY,
    ERROR_SYSTEM,
    ERROR_NEWER_FORMAT,
    ERROR_CORRUPT_STATE,
    ERROR_BAD_DESCRIPTOR,
    ERROR_AGENT_FAILED,
    ERROR_RESOURCE_LIMIT,
    ERROR_TIMED_OUT,
    ERROR_CANCELLED,
    ERROR_INTERRUPTED,
    ERROR_UNREACHABLE,
    ERROR_HOST_KEY,
    ERROR_PIN_MISMATCH,
    ERROR_SHARING_OFF,
    ERROR_NO_JAIL,
    ERROR_AGENT_UNAVAILABLE,
    ERROR_DISK_FULL,
    ERROR_NO_DATABASE,
    ERROR_CODE_COUNT
};

struct error {
    enum error_code code;
    /* When trying again can help, in seconds; 0 if unknown. */
    unsigned retry_after;
    char message[1024];
};

void error_format(struct error *err, enum error_code code, const char *format, ...) PRINTF_LIKE(3);
void error_format_system(struct error *err, const char *format, ...) PRINTF_LIKE(2);
void error_format_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_false(void) {
    return false;
}

/* These three are always false, so that a failure is one statement; as macros, the compiler and
 * the analyzer can see it. */

/* error_set(err, code, format, ...) */
#define error_set(...) (error_format(__VA_ARGS__), error_false())
/* error_system(err, format, ...) adds errno's text. The code is DISK_FULL or SYSTEM. */
#define error_system(...) (error_format_system(__VA_ARGS__), error_false())
/* error_prefix(err, format, ...) puts "TEXT: " before the message. */
#define error_prefix(...) (error_format_prefix(__VA_ARGS__), error_false())

const char *error_code_name(enum error_code code);
/* A name from a later release reads as ERROR_SYSTEM. */
enum error_code error_code_from_name(const char *name);
unsigned error_http_status(enum error_code code);
