#include "transfer/git_formats.h"

#include "base/file.h"
#include "base/text.h"

#include <string.h>

enum { MOST_LINE_BYTES = 40, MOST_DIGITS = 9 };

bool git_format_check(struct slice *rest, const char *name, const char *title, struct error *err) {
    char line[MOST_LINE_BYTES + 1] = "";
    size_t got = 0;
    if (!os_read_at(rest->fd, line, rest->size < MOST_LINE_BYTES ? rest->size : MOST_LINE_BYTES,
                    rest->offset, &got))
        return error_system(err, "cannot read %s", title);
    AUTO_FREE char *start = text_format("%s ", name);
    const char *number = text_starts_with(line, start) ? line + strlen(start) : "";
    size_t digits = strspn(number, "0123456789");
    long version = digits <= MOST_DIGITS && number[digits] == '\n' && digits > 0
                       ? strtol(number, NULL, 10)
                       : 0;
    if (version == 0)
        return error_set(err, ERROR_CORRUPT_STATE,
                         "%s is damaged: it does not start with \"%s\" and a version", title, name);
    if (version > GIT_FORMATS_VERSION)
        return error_set(err, ERROR_NEWER_FORMAT,
                         "%s has version %ld and this guestroom reads up to %d; update guestroom",
                         title, version, GIT_FORMATS_VERSION);
    size_t size = strlen(start) + digits + 1;
    rest->offset += size;
    rest->size -= size;
    return true;
}
