#include "client/project_settings.h"

#include "base/spelling.h"
#include "base/text.h"
#include "base/utf8.h"
#include "client/state_file.h"
#include "policy/peer_variables.h"

#include <errno.h>
#include <inttypes.h>

#define AGREED_FILE "agreed-settings.json"
#define FIELDS "setup, check, env, include, history"

static bool read_text(const struct project *project, struct buffer *out, struct error *err) {
    struct file_stamp stamp;
    if (!dir_stat(project->top, PROJECT_SETTINGS_FILE, &stamp))
        return errno == ENOENT || error_system(err, "cannot look at " PROJECT_SETTINGS_FILE);
    /* A link could lead to another program's settings, whose "env" would then be sent. */
    if (stamp.kind != FILE_REGULAR)
        return error_set(err, ERROR_USAGE,
                         PROJECT_SETTINGS_FILE " is a link or a folder; make it a plain file");
    AUTO_CLOSE int fd = dir_open_file(project->top, PROJECT_SETTINGS_FILE);
    if (fd < 0)
        return error_system(err, "cannot open " PROJECT_SETTINGS_FILE);
    if (!file_read_fd(fd, PROJECT_SETTINGS_FILE, 256 * KB, out, err))
        return false;
    utf8_normalize_file(out);
    return true;
}

static bool parse(const struct buffer *text, json_t **out, struct error *err) {
    if (strspn(buffer_text(text), " \t\r\n") == text->size)
        return true;
    if (json_parse_object(text->data, text->size, PROJECT_SETTINGS_FILE, out, err))
        return true;
    return error_set(err, ERROR_USAGE,
                     "%s; write UTF-8 as in {\"setup\": \"npm ci\"}, with double quotes, no "
                     "comments and no comma before a closing bracket",
                     err->message);
}

static bool check_fields(const json_t *file, struct error *err) {
    AUTO_STRINGS struct string_list known = {0};
    string_list_split(&known, FIELDS ", $schema", ",");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)file, name, value) {
        if (string_list_has(&known, name))
            continue;
        AUTO_FREE char *lower = text_lower(text_copy(name));
        const char *meant = spelling_nearest(lower, &known);
        return error_set(err, ERROR_USAGE, "there is no field \"%.60s\"; %s%s", name,
                         meant ? "write " : "the fields are ", meant ? meant : FIELDS);
    }
    return true;
}

/* NULL for null too. */
static json_t *field_of(const json_t *file, const char *name) {
    json_t *value = json_object_get(file, name);
    return json_is_null(value) ? NULL : value;
}

static bool read_command(const json_t *file, const char *name, char **out, struct error *err) {
    const json_t *value = field_of(file, name);
    if (value && !json_is_string(value))
        return error_set(err, ERROR_USAGE,
                         "\"%s\" must be one string, a shell command; join several with &&", name);
    AUTO_FREE char *command = value ? text_trim(text_copy(json_string_value(value))) : NULL;
    *out = text_is_empty(command) ? NULL : STEAL(command);
    return true;
}

static bool read_env(const json_t *file, json_t *out, struct error *err) {
    json_t *env = field_of(file, "env");
    if (env && !json_is_object(env))
        return error_set(err, ERROR_USAGE, "\"env\" must be an object, as in {\"CI\": \"1\"}");
    if (env)
        json_object_update(out, env);
    return peer_variables_check(out, err) || error_prefix(err, "\"env\"");
}

static bool read_includes(const json_t *file, struct string_list *out, struct error *err) {
    const json_t *paths = field_of(file, "include");
    json_get_strings(file, "include", out);
    return !paths ||
           (json_is_array(paths) && out->count == json_array_size(paths) &&
            !string_list_has(out, "")) ||
           error_set(err, ERROR_USAGE,
                     "\"include\" must be a list of paths, as in [\"build/config.h\"]");
}

static bool read_history(const json_t *file, char **out, struct error *err) {
    const json_t *value = field_of(file, "history");
    if (!value)
        return true;
    AUTO_FREE char *text = json_is_integer(value)
                               ? text_format("%" PRId64, (int64_t)json_integer_value(value))
                               : text_copy(json_is_string(value) ? json_string_value(value) : "");
    size_t length = strlen(text_lower(text));
    bool is_count = length > 0 && length <= 9 && strspn(text, "0123456789") == length;
    if (!is_count && !text_equal(text, "all") && !text_equal(text, "none"))
        return error_set(err, ERROR_USAGE,
                         "\"history\" must be a number of commits, \"all\" or \"none\"");
    *out = STEAL(text);
    return true;
}

static void keep_agreed(struct project_settings *settings, const json_t *agreed) {
    AUTO_STRINGS struct string_list allowed = {0};
    AUTO_STRINGS struct string_list asked = settings->includes;
    settings->includes = (struct string_list){0};
    json_get_strings(agreed, "include", &allowed);
    for (size_t i = 0; i < asked.count; i++) {
        if (string_list_has(&allowed, asked.items[i]))
            string_list_add(&settings->includes, asked.items[i]);
        else
            string_list_format(&settings->not_agreed, "--include %s", asked.items[i]);
    }
    const char *history = settings->history;
    if (history && !text_equal(history, "none") && !text_equal(history, "0") &&
        !text_equal(history, json_get_text(agreed, "history"))) {
        string_list_format(&settings->not_agreed, "--history %s", history);
        free(STEAL(settings->history));
    }
}

static bool settle_agreement(const struct project *project, enum agreement agreement,
                             struct project_settings *settings, struct error *err) {
    AUTO_FREE char *path = path_join(project->folder, AGREED_FILE);
    AUTO_JSON json_t *agreed = NULL;
    if (agreement == AGREED_NOW) {
        agreed = json_pack("{so ss*}", "include", json_from_strings(&settings->includes), "history",
                           settings->history);
        return state_file_save(path, agreed, SURVIVE_POWER_CUT, err);
    }
    if (agreement == AGREED_FOR_A_LOOK || (settings->includes.count == 0 && !settings->history))
        return true;
    if (!state_file_load(path, &agreed, err))
        return false;
    keep_agreed(settings, agreed);
    return true;
}

bool project_settings_load(const struct project *project, enum agreement agreement,
                           struct project_settings *out, struct error *err) {
    AUTO_BUFFER struct buffer text = {0};
    AUTO_JSON json_t *file = NULL;
    *out = (struct project_settings){.env = json_object()};
    if (!read_text(project, &text, err) || !parse(&text, &file, err))
        return false;
    if (check_fields(file, err) && read_command(file, "setup", &out->setup, err) &&
        read_command(file, "check", &out->check, err) && read_env(file, out->env, err) &&
        read_includes(file, &out->includes, err) && read_history(file, &out->history, err))
        return settle_agreement(project, agreement, out, err);
    err->code = ERROR_USAGE;
    return error_prefix(err, PROJECT_SETTINGS_FILE);
}

bool project_settings_set_variable(struct project_settings *settings, const char *assignment,
                                   struct error *err) {
    const char *equals = strchr(assignment, '=');
    if (!equals || !utf8_is_valid(assignment, strlen(assignment)))
        return error_set(err, ERROR_USAGE, "--env takes NAME=VALUE, in UTF-8, as in --env CI=1");
    AUTO_FREE char *name = text_copy_part(assignment, (size_t)(equals - assignment));
    json_object_set_new(settings->env, name, json_string(equals + 1));
    if (peer_variables_check(settings->env, err))
        return true;
    err->code = ERROR_USAGE;
    return error_prefix(err, "--env");
}

void project_settings_free(struct project_settings *settings) {
    free(settings->setup);
    free(settings->check);
    json_decref(settings->env);
    string_list_free(&settings->includes);
    free(settings->history);
    string_list_free(&settings->not_agreed);
}
