#include "cli/host/commands.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/environment.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "cli/terminal/output.h"

enum { MOST_SECRET_BYTES = 4096 };

bool host_pool_access(const struct invocation *call, struct pool_access *out, struct error *err) {
    AUTO_FREE char *usual_url = environment_take("GUESTROOM_DATABASE");
    const char *url = invocation_value(call, "database");
    const char *file = invocation_value(call, "secret-file");
    *out = (struct pool_access){text_copy(url ? url : usual_url),
                                environment_take("GUESTROOM_SECRET")};
    if (!out->url)
        return !file ||
               error_set(err, ERROR_USAGE, "--secret-file is for a pool; add --database URL");
    if (!file && out->secret)
        return true;
    file = file ? file : os_env("GUESTROOM_SECRET_FILE");
    AUTO_BUFFER struct buffer text = {0};
    if (file && !file_read(file, MOST_SECRET_BYTES, &text, err))
        return error_prefix(err, "the pool's secret");
    utf8_normalize_file(&text);
    if (strlen(buffer_text(&text)) < text.size)
        return error_set(err, ERROR_USAGE,
                         "the pool's secret must be text; `openssl rand -hex 32` makes one");
    memory_free(out->secret);
    out->secret = buffer_take(&text);
    return true;
}

bool host_open(const struct invocation *call, struct store **out, struct error *err) {
    AUTO_POOL_ACCESS struct pool_access access = {0};
    return host_pool_access(call, &access, err) &&
           store_open(invocation_state(call), &access, out, err);
}

bool host_check_pair(const struct invocation *call, struct error *err) {
    return invocation_has(call, "cert") == invocation_has(call, "key") ||
           error_set(err, ERROR_USAGE, "--cert and --key go together; give both or neither");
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
