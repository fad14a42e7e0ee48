#include "client/run/local_paths.h"

#include "base/text.h"

#include <ctype.h>

enum { LONGEST_NAME = 255, MOST_TOUCHED = 256 };

static bool is_in_name(char byte) {
    return isalnum((unsigned char)byte) || (unsigned char)byte >= 0x80 ||
           (byte != '\0' && strchr("._-~", byte));
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (length <= LONGEST_NAME && is_in_name(text[length]))
        length++;
    return length;
}

/* Less the full stops that end a sentence. */
static char *name_at(const char *text) {
    size_t length = name_length(text);
    while (length > 0 && text[length - 1] == '.')
        length--;
    return text_copy_part(text, length);
}

/* `rest` follows the host's path. "/project/settings" may well be a route of a web site, so a name
 * counts only if it is here, looks like a file's, or was given to a tool. */
static bool names_a_file(const struct local_paths *paths, const char *rest) {
    AUTO_FREE char *name = name_at(rest + (*rest == '/'));
    struct file_stamp stamp;
    if (*rest != '/')
        return *name == '\0';
    if (*name == '\0')
        return rest[1] == '\0' || !strchr(":{<[$", rest[1]);
    return strchr(name, '.') || string_list_has(&paths->touched, name) ||
           dir_stat(paths->remote->project->top, name, &stamp);
}

static bool is_unfinished(const char *top, const char *text) {
    if (!text_starts_with(text, top))
        return text_starts_with(top, text);
    const char *rest = text + strlen(top);
    rest += *rest == '/';
    return rest[name_length(rest)] == '\0';
}

/* Moves what can be judged from `held` to the result. */
static char *rewrite(struct local_paths *paths, bool is_last) {
    const char *top = paths->host_top;
    const char *text = buffer_text(&paths->held);
    struct buffer out = {0};
    const char *at = text;
    for (; *at; paths->previous = at[-1]) {
        bool may_start = *at == *top && !is_in_name(paths->previous) && paths->previous != '/' &&
                         paths->previous != '}';
        if (may_start && !is_last && is_unfinished(top, at))
            break;
        if (may_start && text_starts_with(at, top) && names_a_file(paths, at + strlen(top))) {
            buffer_add_text(&out, paths->remote->project->root);
            at += strlen(top);
        } else {
            buffer_add_byte(&out, *at++);
        }
    }
    buffer_drop_front(&paths->held, (size_t)(at - text));
    return buffer_take(&out);
}

static void pass_text_on(struct local_paths *paths, bool is_last) {
    if (paths->held.size == 0)
        return;
    AUTO_FREE char *text = rewrite(paths, is_last);
    AUTO_JSON json_t *data = json_pack("{so}", "text", json_text(text));
    if (*text)
        remote_event(paths->remote, "text", data);
}

void local_paths_event(struct local_paths *paths, const char *type, const json_t *data) {
    const char *text = json_get_text(data, "text");
    const char *detail = json_get_text(data, "detail");
    /* What a script prints is data, and stays byte for byte. */
    if (text_equal(type, "started") && !text_equal(json_get_text(data, "agent"), "shell"))
        text_replace(&paths->host_top, result_info_project_path(data));
    if (paths->host_top && detail && paths->touched.count < MOST_TOUCHED) {
        AUTO_FREE char *name = name_at(detail);
        string_list_add_new(&paths->touched, name);
    }
    if (!paths->host_top || !text_equal(type, "text") || !text) {
        remote_event(paths->remote, type, data);
        return;
    }
    buffer_add_text(&paths->held, text);
    pass_text_on(paths, false);
}

void local_paths_finish(struct local_paths *paths, json_t *result) {
    const char *answer = json_get_text(result, "answer");
    pass_text_on(paths, true);
    if (!paths->host_top || !answer)
        return;
    paths->previous = '\0';
    buffer_add_text(&paths->held, answer);
    AUTO_FREE char *local = rewrite(paths, true);
    json_object_set_new(result, "answer", json_text(local));
}

void local_paths_free(struct local_paths *paths) {
    free(paths->host_top);
    buffer_free(&paths->held);
    string_list_free(&paths->touched);
}
