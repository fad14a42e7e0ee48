/* The list of findings that the checks add to. */
#include "server/doctor/checks_internal.h"

#include "base/buffer.h"

__attribute__((format(PRINTF_DIALECT, 3, 0))) static void
set_in_last(json_t *checks, const char *key, const char *format, va_list arguments) {
    AUTO_BUFFER struct buffer text = {0};
    buffer_format_list(&text, format, arguments);
    json_object_set_new(json_array_get(checks, json_array_size(checks) - 1), key,
                        json_text(buffer_text(&text)));
}

void check_add(json_t *checks, const char *name, enum check_status status, const char *format,
               ...) {
    static const char *const names[] = {"ok", "warning", "failed"};
    json_array_append_new(checks, json_pack("{so ss sn sn}", "name", json_text(name), "status",
                                            names[status], "message", "remedy"));
    va_list arguments;
    va_start(arguments, format);
    set_in_last(checks, "message", format, arguments);
    va_end(arguments);
}

void check_remedy(json_t *checks, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    set_in_last(checks, "remedy", format, arguments);
    va_end(arguments);
}
