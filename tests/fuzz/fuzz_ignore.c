/* The first line is a path and the rest an ignore file. */
#include "base/text.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/ignore.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    const char *newline = size > 0 ? memchr(text, '\n', size) : NULL;
    if (!newline)
        return 0;
    AUTO_FREE char *path = text_copy_part(text, (size_t)(newline - text));
    entry_path_tidy(path);
    struct error err;
    if (entry_path_git_length(path) > strlen(path))
        abort();
    if (entry_path_check(path, "windows", &err) && strpbrk(path, "\\:"))
        abort();
    if (!entry_path_check(path, "linux", &err))
        return 0;
    if (*path == '/' || text_starts_with(path, "../") || strstr(path, "/../"))
        abort();

    AUTO_IGNORE struct ignore *first = size % 2 ? ignore_any_case() : NULL;
    AUTO_IGNORE struct ignore *rules =
        ignore_parse(first, "", newline + 1, size - (size_t)(newline + 1 - text));
    /* What is ignored as a file can be kept as a folder only by a negation. */
    if (ignore_matches(rules, path, false) && !ignore_matches(rules, path, true) &&
        !memchr(data, '!', size))
        abort();
    return 0;
}
