#include "agents/turn/slash_command.h"

#include "agents/turn/inside.h"
#include "base/text.h"

enum { LONGEST_NAME = 200 };

static bool is_defined_at(const char *project, const char *place, const char *name) {
    const char *star = strchr(place, '*');
    AUTO_FREE char *path = text_format("%.*s%s%s", (int)(star - place), place, name, star + 1);
    /* The command git:commit lies in the folder git. */
    for (char *colon = strchr(path, ':'); colon; colon = strchr(colon, ':'))
        *colon = '/';
    AUTO_FREE char *resolved = inside_path_is_plain(path) ? inside_resolve(project, path) : NULL;
    AUTO_BUFFER struct buffer start = {0};
    return resolved && inside_read(project, resolved, 1, &start);
}

char *slash_command_find(const char *project, const struct string_list *places,
                         const char *prompt) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  "0123456789-_.:";
    size_t length = *prompt == '/' ? strspn(prompt + 1, allowed) : 0;
    if (length == 0 || length > LONGEST_NAME || !strchr(" \t\r\n", prompt[1 + length]))
        return NULL;
    AUTO_FREE char *command = text_copy_part(prompt, 1 + length);
    for (size_t i = 0; i < places->count; i++)
        if (is_defined_at(project, places->items[i], command + 1))
            return STEAL(command);
    return NULL;
}
