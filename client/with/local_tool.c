#include "client/with/local_tool.h"

#include "base/file.h"
#include "base/file_system.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/random.h"
#include "base/remove.h"
#include "base/text.h"

/* A row holds for an API, or for the provider or program of that name if the API is openai. */
static const struct setting {
    const char *holds_for[2];
    const char *variable;
    /* What follows the proxy's URL; NULL for the key. */
    const char *path;
} settings[] = {
    {{"anthropic"}, "ANTHROPIC_BASE_URL", ""},
    {{"openai"}, "OPENAI_BASE_URL", "/v1"},
    {{"openai"}, "OPENAI_API_BASE", "/v1"},
    {{"openai"}, "OPENAI_API_KEY", NULL},
    {{"google"}, "GOOGLE_GEMINI_BASE_URL", ""},
    {{"google"}, "GEMINI_API_KEY", NULL},
    {{"google"}, "GOOGLE_API_KEY", NULL},
    {{"xai", "grok"}, "GROK_MODELS_BASE_URL", "/v1"},
    {{"xai", "grok"}, "GROK_XAI_API_BASE_URL", "/v1"},
    {{"xai", "grok"}, "XAI_API_KEY", NULL},
};

static const struct {
    const char *program;
    const char *api;
} needed_apis[] = {
    {"claude", "anthropic"}, {"codex", "openai"}, {"grok", "openai"}, {"gemini", "google"}};

/* Without its folder or an ending such as ".cmd". */
static char *program_name(const char *typed) {
    AUTO_FREE char *path = path_with_slashes(typed);
    return text_copy_part(path_name(path), strcspn(path_name(path), "."));
}

static void add_sdk_variables(struct string_list *out, const char *program,
                              const struct share_info *provider, const struct local_proxy *proxy) {
    for (const struct setting *row = settings; row < settings + COUNT_OF(settings); row++)
        if (text_equal(row->holds_for[0], provider->api) ||
            (text_equal(provider->api, "openai") &&
             (text_equal(row->holds_for[0], provider->name) ||
              text_equal(row->holds_for[1], program))))
            string_list_format(out, "%s=%s%s", row->variable, row->path ? proxy->url : proxy->key,
                               row->path ? row->path : "");
    if (!text_equal(provider->api, "anthropic"))
        return;
    /* Claude Code asks for leave to use each new API key, but not a token. */
    bool as_token = text_equal(program, "claude");
    string_list_format(out, "ANTHROPIC_API_KEY=%s", as_token ? "" : proxy->key);
    if (as_token || os_env("ANTHROPIC_AUTH_TOKEN"))
        string_list_format(out, "ANTHROPIC_AUTH_TOKEN=%s", proxy->key);
}

static void bypass_other_proxies(struct string_list *out) {
    const char *direct = os_env("no_proxy") ? os_env("no_proxy") : os_env("NO_PROXY");
    if (text_equal(direct, "*"))
        return;
    string_list_format(out, "NO_PROXY=127.0.0.1%s%s", direct ? "," : "", direct ? direct : "");
    string_list_format(out, "no_proxy=127.0.0.1%s%s", direct ? "," : "", direct ? direct : "");
}

/* The values have no quotes, which a .cmd file on Windows could not take. */
static void add_codex_options(struct string_list *out, const struct local_proxy *proxy,
                              const char *model) {
    AUTO_STRINGS struct string_list options = {0};
    string_list_add(&options, "model_provider=guestroom");
    string_list_add(&options, "model_providers.guestroom.name=guestroom");
    string_list_add(&options, "model_providers.guestroom.env_key=OPENAI_API_KEY");
    string_list_format(&options, "model_providers.guestroom.base_url=%s/v1", proxy->url);
    if (model)
        string_list_format(&options, "model=%s", model);
    for (size_t i = 0; i < options.count; i++) {
        string_list_add(out, "-c");
        string_list_add(out, options.items[i]);
    }
}

/* Cline takes a base URL only from a file, and its background hub would use the user's own. */
static bool write_cline_settings(struct local_tool *tool, const char *api,
                                 const struct local_proxy *proxy, const char *model,
                                 const char *state, struct error *err) {
    bool is_google = text_equal(api, "google");
    const char *kind = is_google ? "gemini" : text_equal(api, "openai") ? "openai-compatible" : api;
    AUTO_FREE char *url = text_format("%s/%s", proxy->url, is_google ? "v1beta" : "v1");
    AUTO_JSON json_t *file =
        json_pack("{si ss s{s{s{ss ss ss ss*} ss}}}", "version", 1, "lastUsedProvider", kind,
                  "providers", kind, "settings", "provider", kind, "apiKey", proxy->key, "baseUrl",
                  url, "model", model, "updatedAt", "2026-01-01T00:00:00.000Z");
    AUTO_FREE char *text = json_to_text(file);
    AUTO_FREE char *unique = random_hex(6);
    tool->scratch = text_format("%s/client/with-%s", state, unique);
    AUTO_FREE char *path = path_join(tool->scratch, "providers.json");
    if (!folder_make(tool->scratch, err) ||
        !file_replace(path, text, strlen(text), SURVIVE_CRASH, err))
        return false;
    AUTO_FREE char *real = os_real_path(path);
    string_list_format(&tool->variables, "CLINE_PROVIDER_SETTINGS_PATH=%s", real ? real : path);
    string_list_add(&tool->variables, "CLINE_SESSION_BACKEND_MODE=local");
    return true;
}

static void set_unless_given(struct string_list *out, const char *variable, const char *value) {
    if (value && !os_env(variable))
        string_list_format(out, "%s=%s", variable, value);
}

bool local_tool_prepare(char *const *command, const struct share_info *provider,
                        const struct local_proxy *proxy, const char *state, struct local_tool *out,
                        struct error *err) {
    AUTO_FREE char *program = program_name(command[0]);
    /* A tool's own default may be a model that the host does not allow. */
    const char *model = provider->models.count > 0 ? provider->models.items[0] : NULL;
    for (size_t i = 0; i < COUNT_OF(needed_apis); i++)
        if (text_equal(needed_apis[i].program, program) &&
            !text_equal(needed_apis[i].api, provider->api))
            out->needs_api = needed_apis[i].api;

    string_list_add(&out->arguments, command[0]);
    if (text_equal(program, "codex") && !out->needs_api)
        add_codex_options(&out->arguments, proxy, model);
    while (*++command)
        string_list_add(&out->arguments, *command);

    add_sdk_variables(&out->variables, program, provider, proxy);
    bypass_other_proxies(&out->variables);
    if (text_equal(provider->api, "google")) {
        string_list_add(&out->variables, "GEMINI_CLI_AUTH_OVERRIDE=gemini-api-key");
        set_unless_given(&out->variables, "GEMINI_MODEL",
                         text_equal(program, "gemini") ? model : NULL);
    }
    if (text_equal(program, "grok") && !out->needs_api) {
        set_unless_given(&out->variables, "GROK_SESSION_SUMMARY_MODEL", model);
        set_unless_given(&out->variables, "GROK_WEB_SEARCH_MODEL", model);
    }
    return !text_equal(program, "cline") ||
           write_cline_settings(out, provider->api, proxy, model, state, err);
}

void local_tool_free(struct local_tool *tool) {
    if (tool->scratch)
        remove_tree(tool->scratch);
    free(tool->scratch);
    string_list_free(&tool->arguments);
    string_list_free(&tool->variables);
}
