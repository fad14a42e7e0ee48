#include "policy/peer_variables.h"

#include "base/text.h"

enum { MOST_VARIABLES = 200, MOST_BYTES = 24 * 1000 };

/* A name that ends in '*' stands for all that start so. Case is ignored, as Windows ignores it. */
static const struct reserved {
    const char *names;
    const char *reason;
} reserved[] = {
    {"PATH", "the host sets it; programs in ~/.local/bin are found"},
    {"HOME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA XDG_* TMPDIR TMP TEMP PWD SHELL "
     "COMSPEC GIT_CEILING_DIRECTORIES GUESTROOM_*",
     "the jail sets it"},
    {"HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY NODE_USE_ENV_PROXY GIT_PROXY_COMMAND "
     "JAVA_TOOL_OPTIONS",
     "it leads programs to the host's proxy"},
    /* On macOS, sandbox-exec starts with the agent's variables and only then confines itself. */
    {"DYLD_* MALLOC* OBJC_* LIBDISPATCH_* OS_ACTIVITY_* SANDBOX_* APP_SANDBOX_* __* PATH_LOCALE",
     "on some systems it would act before the jail does"},
    {"ANTHROPIC_* CLAUDE* OPENAI_* CODEX_* GEMINI_* GOOGLE_GEMINI_* GOOGLE_GENAI_* GOOGLE_VERTEX_* "
     "GOOGLE_API_KEY CODE_ASSIST_* GROK_* XAI_* CLINE_* CURSOR_* DEVIN_* WINDSURF_* ANTIGRAVITY_* "
     "AGENT_CLI_* GATEWAY_KEY IS_SANDBOX",
     "it could change an agent's model, provider or permissions, which the host decides"},
};

/* No list of those that load code could be complete, so with the shell off only these pass. */
static const char inert[] = "TZ LANG LANGUAGE LC_* NO_COLOR CI";

static bool is_among(const char *name, const char *names) {
    AUTO_STRINGS struct string_list patterns = {0};
    string_list_split(&patterns, names, " ");
    for (size_t i = 0; i < patterns.count; i++) {
        char *star = strchr(patterns.items[i], '*');
        if (star)
            *star = '\0';
        if ((star ? text_starts_with_any_case : text_equal_any_case)(name, patterns.items[i]))
            return true;
    }
    return false;
}

static bool check_name(const char *name, struct error *err) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789";
    if (!*name || (*name >= '0' && *name <= '9') || name[strspn(name, letters)] != '\0')
        return error_set(err, ERROR_BAD_REQUEST,
                         "\"%.*s\" is no variable's name; use letters, digits and _, and no digit "
                         "first",
                         (int)strcspn(name, "="), name);
    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++)
        if (is_among(name, reserved[i].names))
            return error_set(err, ERROR_BAD_REQUEST,
                             "%.100s can't be given, since %s. Leave it out, or set it in the "
                             "command that needs it",
                             name, reserved[i].reason);
    return true;
}

bool peer_variables_check(const json_t *variables, struct error *err) {
    size_t bytes = 0;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)variables, name, value) {
        if (!check_name(name, err))
            return false;
        if (!json_is_string(value))
            return error_set(err, ERROR_BAD_REQUEST,
                             "the value of %.100s must be a string; put it in quotes", name);
        bytes += strlen(name) + json_string_length(value);
    }
    return (json_object_size(variables) <= MOST_VARIABLES && bytes <= MOST_BYTES) ||
           error_set(err, ERROR_BAD_REQUEST,
                     "a run takes at most %d variables, of %d bytes in all; put the rest in a file",
                     MOST_VARIABLES, MOST_BYTES);
}

void peer_variables_select(const json_t *variables, bool shell, struct string_list *passed,
                           struct string_list *left_out) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)variables, name, value) {
        const char *text = json_string_value(value);
        /* A locale's name can be a path. */
        if (shell || (is_among(name, inert) && (text_equal(name, "TZ") || !strchr(text, '/'))))
            string_list_format(passed, "%s=%s", name, text);
        else
            string_list_add(left_out, name);
    }
}
