#include "cli/host/commands.h"

#include "base/text.h"
#include "cli/terminal/output.h"

bool host_open(const struct invocation *call, struct store **out, struct error *err) {
    return store_open(invocation_state(call), out, err);
}

bool host_print_json(const struct invocation *call, const char *key, const json_t *value) {
    if (!invocation_has(call, "json"))
        return false;
    AUTO_JSON json_t *wrapped = key ? json_pack("{sO}", key, value) : NULL;
    output_json(wrapped ? wrapped : value);
    return true;
}

void host_print_isolation(const json_t *isolation, size_t column) {
    const char *cause = json_get_text(isolation, "cause");
    bool is_kernel = text_equal(json_get_text(isolation, "level"), "kernel");
    bool is_refused = json_get_flag(isolation, "refused");
    AUTO_BUFFER struct buffer text = {0};
    if (is_kernel)
        buffer_format(&text, "enforced by the kernel (%s)", json_get_text(isolation, "mechanism"));
    else if (is_refused)
        buffer_add_text(&text, "none: runs are refused");
    else
        buffer_add_text(&text, "soft only: an agent can reach your files, keys and network");
    if (cause)
        buffer_format(&text, "\nNo kernel jail works here: %s\n`guestroom doctor` gives the fix.",
                      cause);
    enum style style = is_kernel ? STYLE_GOOD : is_refused ? STYLE_BAD : STYLE_WARN;
    output_paragraph(stdout, style, column, buffer_text(&text));
}

char *host_budget_text(const json_t *budget) {
    struct amount_text spent = amount_show(json_get_dollars(budget, "dollars"), UNIT_DOLLARS);
    int64_t limit = json_get_dollars(budget, "budget");
    return limit ? text_format("%s of %s", spent.text, amount_show(limit, UNIT_DOLLARS).text)
                 : text_copy(spent.text);
}

struct amount_text host_run_cost_text(const struct run_summary *run) {
    struct amount_text shown = {"unpriced"};
    if (run->nanodollars != RUN_UNKNOWN)
        snprintf(shown.text, sizeof shown.text, "%s%.30s", run->usage.estimated ? "~" : "",
                 amount_show(run->nanodollars, UNIT_DOLLARS).text);
    return shown;
}
