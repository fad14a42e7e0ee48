/* cli/peer/with.c: with. */
#include "base/file.h"
#include "base/memory.h"
#include "base/os/process.h"
#include "base/os/system.h"
#include "base/text.h"
#include "cli/peer/commands.h"
#include "client/remote/host_info.h"
#include "client/with/local_proxy.h"

/* Where SDKs and CLIs look. A row holds for an API, or for the provider of that name. */
static const struct setting {
    const char *holds_for;
    const char *variable;
    /* What follows the proxy's URL; NULL for the key. */
    const char *path;
} settings[] = {
    {"anthropic", "ANTHROPIC_BASE_URL", ""},  {"openai", "OPENAI_BASE_URL", "/v1"},
    {"openai", "OPENAI_API_BASE", "/v1"},     {"openai", "OPENAI_API_KEY", NULL},
    {"google", "GOOGLE_GEMINI_BASE_URL", ""}, {"google", "GEMINI_API_KEY", NULL},
    {"google", "GOOGLE_API_KEY", NULL},       {"xai", "GROK_MODELS_BASE_URL", "/v1"},
    {"xai", "GROK_XAI_API_BASE_URL", "/v1"},  {"xai", "XAI_API_KEY", NULL},
};

/* Claude Code asks for leave to use each new API key, but not a token. */
static void add_anthropic_key(struct string_list *variables, const char *key, const char *program) {
    const char *name = path_name(program);
    bool as_token = text_equal(name, "claude") || text_starts_with(name, "claude.");
    string_list_format(variables, "ANTHROPIC_API_KEY=%s", as_token ? "" : key);
    if (as_token || os_env("ANTHROPIC_AUTH_TOKEN"))
        string_list_format(variables, "ANTHROPIC_AUTH_TOKEN=%s", key);
}

static void list_variables(const struct share_info *provider, const struct local_proxy *proxy,
                           const char *program, struct string_list *out) {
    const char *api = provider->api;
    for (const struct setting *row = settings; row < settings + COUNT_OF(settings); row++)
        if (text_equal(row->holds_for, api) ||
            (text_equal(row->holds_for, provider->name) && text_equal(api, "openai")))
            string_list_format(out, "%s=%s%s", row->variable, row->path ? proxy->url : proxy->key,
                               row->path ? row->path : "");
    if (text_equal(api, "anthropic"))
        add_anthropic_key(out, proxy->key, program);

    const char *direct = os_env("no_proxy") ? os_env("no_proxy") : os_env("NO_PROXY");
    if (text_equal(direct, "*"))
        return;
    string_list_format(out, "NO_PROXY=127.0.0.1%s%s", direct ? "," : "", direct ? direct : "");
    string_list_format(out, "no_proxy=127.0.0.1%s%s", direct ? "," : "", direct ? direct : "");
}

static bool with(struct invocation *call, struct error *err) {
    AUTO_HOST struct host host = {0};
    AUTO_HOST_INFO struct host_info host_info = {0};
    const struct share_info *provider = NULL;
    AUTO_LOCAL_PROXY struct local_proxy proxy = {0};
    if (!hosts_find(invocation_state(call), invocation_value(call, "host"), &host, err) ||
        !host_info_fetch_once(&host, &host_info, err) ||
        !host_info_find(&host_info, host.name, &host_info.providers, invocation_operand(call, 0),
                        &provider, err) ||
        !local_proxy_start(&host, provider->name, &proxy, err))
        return false;

    char *const *command = invocation_operands(call)->items + 1;
    AUTO_STRINGS struct string_list variables = {0};
    int exit_code = 0;
    list_variables(provider, &proxy, command[0], &variables);
    if (!process_run_foreground(command, &variables, &exit_code, err))
        return false;
    invocation_set_exit_code(call, exit_code);
    return true;
}

const struct command with_command = {
    .name = "with",
    .side = SIDE_PEER,
    .operands = "PROVIDER -- COMMAND...",
    .least_operands = 2,
    .most_operands = SIZE_MAX,
    .summary = "Run a local tool against a host's API key",
    .details = "The tool runs here, so no project is uploaded: only its model calls pass through "
               "the host. It finds a base URL and a key in the variables that the provider's SDK "
               "reads, and its exit code is passed on.\n"
               "  guestroom with anthropic -- claude",
    .flags = (const struct flag[]){HOST_FLAG, {0}},
    .choices = "anthropic openai xai google",
    .run = with,
};
