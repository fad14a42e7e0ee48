/* cli/peer/with.c: with. */
#include "base/os/process.h"
#include "cli/peer/commands.h"
#include "cli/terminal/output.h"
#include "client/with/local_tool.h"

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

    AUTO_LOCAL_TOOL struct local_tool tool = {0};
    if (!local_tool_prepare(invocation_operands(call)->items + 1, provider, &proxy,
                            invocation_state(call), &tool, err))
        return false;
    if (host_info.budget_warning)
        output_warning("%s", host_info.budget_warning);
    if (tool.needs_api)
        output_warning(
            "%s speaks the %s API and %s does not, so its own model calls will not go through %s",
            invocation_operand(call, 1), tool.needs_api, provider->name, host.name);
    int exit_code = 0;
    if (!process_run_foreground(tool.arguments.items, &tool.variables, &exit_code, err))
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
               "reads. Claude Code, Codex, Gemini, Grok and Cline need no set-up of their own. The "
               "exit code is passed on.\n"
               "  guestroom with anthropic -- claude",
    .flags = (const struct flag[]){HOST_FLAG, {0}},
    .choices = "anthropic openai xai google",
    .run = with,
};
