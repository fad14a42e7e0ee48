#include "base/error.h"

#include "base/text.h"
#include "base/utf8.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

static const struct {
    const char *name;
    unsigned status;
} codes[ERROR_CODE_COUNT] = {
    [ERROR_NONE] = {"none", 500},
    [ERROR_USAGE] = {"usage", 400},
    [ERROR_BAD_REQUEST] = {"bad_request", 400},
    [ERROR_UNAUTHORIZED] = {"unauthorized", 401},
    [ERROR_NOT_SHARED] = {"not_shared", 403},
    [ERROR_POLICY] = {"policy", 403},
    [ERROR_MODEL_NOT_ALLOWED] = {"model_not_allowed", 403},
    [ERROR_UNPRICED] = {"unpriced", 403},
    [ERROR_BLOCKED] = {"blocked", 403},
    [ERROR_NOT_FOUND] = {"not_found", 404},
    [ERROR_METHOD_NOT_ALLOWED] = {"method_not_allowed", 405},
    [ERROR_CONFLICT] = {"conflict", 409},
    [ERROR_NOT_FINISHED] = {"not_finished", 409},
    [ERROR_WORKSPACE_IN_USE] = {"workspace_in_use", 409},
    [ERROR_WORKSPACE_CHANGED] = {"workspace_changed", 409},
    [ERROR_DELTA_MISMATCH] = {"delta_mismatch", 409},
    [ERROR_TOO_LARGE] = {"too_large", 413},
    [ERROR_ARCHIVE_FORMAT] = {"archive_format", 422},
    [ERROR_ARCHIVE_CORRUPT] = {"archive_corrupt", 422},
    [ERROR_ARCHIVE_ENCRYPTED] = {"archive_encrypted", 422},
    [ERROR_UNSAFE_PATH] = {"unsafe_path", 422},
    [ERROR_QUOTA] = {"quota", 429},
    [ERROR_BUSY] = {"busy", 429},
    [ERROR_SYSTEM] = {"system", 500},
    [ERROR_NEWER_FORMAT] = {"newer_format", 500},
    [ERROR_CORRUPT_STATE] = {"corrupt_state", 500},
    [ERROR_BAD_DESCRIPTOR] = {"bad_descriptor", 500},
    [ERROR_AGENT_FAILED] = {"agent_failed", 500},
    [ERROR_RESOURCE_LIMIT] = {"resource_limit", 500},
    [ERROR_TIMED_OUT] = {"timed_out", 500},
    [ERROR_CANCELLED] = {"cancelled", 500},
    [ERROR_INTERRUPTED] = {"interrupted", 503},
    [ERROR_UNREACHABLE] = {"unreachable", 502},
    [ERROR_HOST_KEY] = {"host_key", 502},
    [ERROR_PIN_MISMATCH] = {"pin_mismatch", 502},
    [ERROR_SHARING_OFF] = {"sharing_off", 503},
    [ERROR_NO_JAIL] = {"no_jail", 503},
    [ERROR_AGENT_UNAVAILABLE] = {"agent_unavailable", 503},
    [ERROR_DISK_FULL] = {"disk_full", 507},
    [ERROR_NO_DATABASE] = {"no_database", 503},
};

/* Formats aside first, since an argument may be the old message. */
__attribute__((format(PRINTF_DIALECT, 3, 0))) static void
write_message(struct error *err, const char *tail, const char *format, va_list arguments) {
    char text[sizeof err->message];
    vsnprintf(text, sizeof text, format, arguments);
    if (*tail) {
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, ": %s", tail);
    }
    /* A long message is cut, but not within a character. */
    text_store(err->message, utf8_whole_size(text, strlen(text)) + 1, text);
}

void error_format(struct error *err, enum error_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_message(err, "", format, arguments);
    va_end(arguments);
    err->code = code;
    err->retry_after = 0;
}

void error_format_system(struct error *err, const char *format, ...) {
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    write_message(err, strerror(cause), format, arguments);
    va_end(arguments);
    err->code = cause == ENOSPC ? ERROR_DISK_FULL : ERROR_SYSTEM;
    err->retry_after = 0;
}

void error_format_prefix(struct error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_message(err, err->message, format, arguments);
    va_end(arguments);
}

const char *error_code_name(enum error_code code) {
    return codes[code].name;
}

enum error_code error_code_from_name(const char *name) {
    for (enum error_code code = 0; code < ERROR_CODE_COUNT; code++)
        if (text_equal(name, codes[code].name))
            return code;
    return ERROR_SYSTEM;
}

unsigned error_http_status(enum error_code code) {
    return codes[code].status;
}
