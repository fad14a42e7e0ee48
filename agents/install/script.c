#include "agents/install/script.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

bool script_is_native(const char *bytes, size_t size) {
    static const char *const marks[] = {"\177ELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (size >= strlen(marks[i]) && memcmp(bytes, marks[i], strlen(marks[i])) == 0)
            return true;
    return false;
}

bool script_interpreter(const char *text, struct string_list *out) {
    if (!text_starts_with(text, "#!"))
        return false;
    AUTO_FREE char *line = text_copy_part(text + 2, strcspn(text + 2, "\r\n"));
    AUTO_STRINGS struct string_list words = {0};
    string_list_split(&words, line, " \t");

    size_t first = 0;
    if (words.count > 0 && text_equal(path_name(words.items[0]), "env"))
        for (first = 1; first < words.count; first++)
            if (*words.items[first] != '-' && !strchr(words.items[first], '='))
                break;
    for (size_t i = first; i < words.count; i++)
        string_list_add(out, words.items[i]);
    return first < words.count;
}

/* If `quoted` is a path from the shim's own folder, the rest of it. */
static const char *after_own_folder(const char *quoted) {
    static const char *const spellings[] = {"%dp0%", "%~dp0", "$basedir/"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text_starts_with_any_case(quoted, spellings[i])) {
            const char *rest = quoted + strlen(spellings[i]);
            return rest + strspn(rest, "\\/");
        }
    return NULL;
}

/* A shim's last act is to hand all its arguments to the target. */
static bool passes_arguments(const char *after_target) {
    after_target += strspn(after_target, " \t");
    return text_starts_with(after_target, "%*") || text_starts_with(after_target, "\"$@\"");
}

char *script_shim_target(const char *text) {
    for (const char *quote = strchr(text, '"'); quote; quote = strchr(quote + 1, '"')) {
        const char *path = after_own_folder(quote + 1);
        size_t length = path ? strcspn(path, "\"\r\n") : 0;
        if (length == 0 || path[length] != '"' || !passes_arguments(path + length + 1))
            continue;
        char *target = text_copy_part(path, length);
        for (char *c = strchr(target, '\\'); c; c = strchr(c, '\\'))
            *c = '/';
        return target;
    }
    return NULL;
}

char *script_package_folder(const char *path) {
    static const char modules[] = "/node_modules/";
    const char *name = NULL;
    for (const char *at = strstr(path, modules); at; at = strstr(at + 1, modules))
        name = at + strlen(modules);
    const char *end = name ? strchr(name, '/') : NULL;
    if (end && *name == '@')
        end = strchr(end + 1, '/');
    return end ? text_copy_part(path, (size_t)(end - path)) : NULL;
}
