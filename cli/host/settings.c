#include "cli/host/commands.h"

#include "base/text.h"
#include "cli/terminal/output.h"
#include "server/admin/admin.h"
#include "server/instance.h"
#include "server/store/admin_secrets.h"
#include "server/store/facts.h"

/* The admin address as a program on this machine reaches it. */
struct place {
    const char *scheme;
    char *authority;
};

static bool find_server(struct store *store, struct place *out, struct error *err) {
    AUTO_FREE char *url = NULL;
    if (!instance_is_running(store_folder(store)))
        return error_set(err, ERROR_UNREACHABLE,
                         "the server is not running; start it with `guestroom serve`");
    if (!facts_get(store, FACT_ADMIN_URL, &url, err))
        return false;
    if (text_is_empty(url))
        return error_set(err, ERROR_UNREACHABLE,
                         "the server has no settings page; start it without `--admin off`");
    const char *bound = strstr(url, "://") + strlen("://");
    bool is_wildcard = text_starts_with(bound, "0.0.0.0:") || text_starts_with(bound, "[::]:");
    out->scheme = text_starts_with(url, "https:") ? "https" : "http";
    out->authority =
        is_wildcard ? text_format("127.0.0.1%s", strrchr(bound, ':')) : text_copy(bound);
    return true;
}

static bool print_link(const struct invocation *call, struct store *store, struct place place,
                       struct error *err) {
    AUTO_FREE char *code = NULL;
    if (!sign_in_code_new(store, &code, err))
        return false;
    /* A browser sends a fragment to no server, and leaves it out of Referer. */
    AUTO_FREE char *link = text_format("%s://%s/#sign-in=%s", place.scheme, place.authority, code);
    AUTO_JSON json_t *url = json_text(link);
    if (host_print_json(call, "url", url))
        return true;
    output_line("%s", link);
    fflush(stdout);
    output_print(stderr, STYLE_DIM, "The link signs one browser in, within %d minutes.\n",
                 SIGN_IN_CODE_MINUTES);
    return true;
}

static bool print_scrape_job(const struct invocation *call, struct store *store, struct place place,
                             struct error *err) {
    AUTO_FREE char *token = NULL;
    if (!metrics_token_get(store, invocation_has(call, "renew"), &token, err))
        return false;
    AUTO_FREE char *url = text_format("%s://%s/metrics", place.scheme, place.authority);
    AUTO_JSON json_t *report = json_pack("{so ss}", "url", json_text(url), "token", token);
    if (!host_print_json(call, NULL, report))
        output_line("scrape_configs:\n"
                    "  - job_name: guestroom\n"
                    "    scheme: %s\n"
                    "    static_configs:\n"
                    "      - targets: [\"%s\"]\n"
                    "    authorization:\n"
                    "      credentials: \"%s\"",
                    place.scheme, place.authority, token);
    return true;
}

static bool run_settings(struct invocation *call, struct error *err) {
    bool for_metrics = invocation_has(call, "metrics");
    if (invocation_has(call, "renew") && !for_metrics)
        return error_set(err, ERROR_USAGE, "--renew goes with --metrics; a link is always new");
    AUTO_STORE struct store *store = NULL;
    struct place place = {0};
    if (!host_open(call, &store, err) || !find_server(store, &place, err))
        return false;
    AUTO_FREE char *authority = place.authority;
    return for_metrics ? print_scrape_job(call, store, place, err)
                       : print_link(call, store, place, err);
}

const struct command settings_command = {
    .name = "settings",
    .side = SIDE_HOST,
    .summary = "Print a link that signs you in to the settings page",
    .details = "The page shows what is shared, with whom, and who enforces it, and changes the "
               "same settings as the commands. A link works once. Whoever opens it can do all that "
               "you can, so keep it to yourself.",
    .flags =
        (const struct flag[]){
            {"metrics", NULL, "Print a Prometheus job for /metrics instead, with its token"},
            {"renew", NULL, "Replace that token"},
            JSON_FLAG,
            {0},
        },
    .run = run_settings,
};
