#include "cli/host/pool.h"

#include "auth/host_url.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/host/commands.h"
#include "cli/terminal/table.h"
#include "server/pool/roster.h"
#include "server/store/identity.h"
#include "server/store/pool/directory.h"
#include "server/store/pool/hosts.h"

enum { USUAL_PORT = 7443 };

static void add_isolation(struct table *table, const json_t *isolation) {
    if (text_equal(json_get_text(isolation, "level"), "kernel"))
        table_cell(table, STYLE_PLAIN, "kernel (%s)", json_get_text(isolation, "mechanism"));
    else if (json_get_flag(isolation, "refused"))
        table_cell(table, STYLE_BAD, "none");
    else
        table_cell(table, STYLE_WARN, json_get_text(isolation, "level") ? "soft" : "-");
}

static void add_host(struct table *table, const json_t *host) {
    const char *state = json_get_text(host, "state");
    const char *url = json_get_text(host, "url");
    int64_t most = json_get_integer(host, "runs_at_once");
    AUTO_FREE char *words = text_copy(state);
    for (char *gap = strchr(words, '_'); gap; gap = strchr(gap, '_'))
        *gap = ' ';
    table_cell(table, STYLE_BOLD, "%s", json_get_text(host, "name"));
    table_cell(table,
               text_equal(state, "ready")  ? STYLE_GOOD
               : text_equal(state, "full") ? STYLE_PLAIN
                                           : STYLE_WARN,
               "%s", words);
    if (json_is_integer(json_object_get(host, "running"))) {
        table_cell(table, STYLE_PLAIN, most ? "%u of %u" : "%u",
                   (unsigned)json_get_integer(host, "running"), (unsigned)most);
        table_cell(table, STYLE_PLAIN, "%u", (unsigned)json_get_integer(host, "waiting"));
    } else {
        table_cell(table, STYLE_PLAIN, "-");
        table_cell(table, STYLE_PLAIN, "-");
    }
    add_isolation(table, json_object_get(host, "isolation"));
    table_cell(table, STYLE_PLAIN, "%s", url ? url + strlen("https://") : "-");
    table_cell(table, STYLE_DIM, "%.8s", json_get_text(host, "id"));
    table_end_row(table);
}

void host_print_pool_url(const json_t *pool) {
    AUTO_STRINGS struct string_list urls = {0};
    json_get_strings(pool, "urls", &urls);
    AUTO_FREE char *listed = string_list_join(&urls, " or ");
    if (urls.count > 0)
        output_line("peers call %s", listed);
    else
        output_print(stdout, STYLE_WARN, "no address yet; set it with `guestroom pool url URL`\n");
}

void host_print_pool_hosts(const json_t *pool, size_t indent) {
    const json_t *hosts = json_object_get(pool, "hosts");
    if (json_array_size(hosts) == 0) {
        output_line("%*sNo host yet. Start one with `guestroom serve`.", (int)indent, "");
        return;
    }
    AUTO_TABLE struct table table = {.indent = indent};
    table_heading(&table, "HOST|STATE|RUNNING|WAITING|ISOLATION|ADDRESS|ID");
    for (size_t i = 0; i < json_array_size(hosts); i++)
        add_host(&table, json_array_get(hosts, i));
    table_print(&table, stdout);
}

static bool set_url(struct store *store, const char *typed, struct error *err) {
    AUTO_STRINGS struct string_list urls = {0};
    return host_urls_read(typed, USUAL_PORT, &urls, err) && directory_set_urls(store, &urls, err);
}

static bool write_key(struct store *store, const char *path, struct error *err) {
    AUTO_IDENTITY struct identity identity = {0};
    if (!store_identity(store, &identity, err))
        return false;
    AUTO_FREE char *pem = text_format("%s%s", identity.certificate, identity.key);
    return file_replace(path, pem, strlen(pem), SURVIVE_POWER_CUT, err);
}

static const struct action {
    const char *name;
    const char *operand;
    bool (*take)(struct store *store, const char *operand, struct error *err);
    /* Follows the operand. NULL shows the pool instead. */
    const char *outcome;
} actions[] = {
    {"url", "URL", set_url, NULL},
    {"key", "FILE", write_key, "has the pool's certificate and private key. Only you can read it."},
    {"forget", "HOST", roster_forget, "is forgotten, with its runs and workspaces."},
};

static bool find_action(const struct invocation *call, const struct action **out,
                        struct error *err) {
    const char *name = invocation_operand(call, 0);
    for (size_t i = 0; name && i < COUNT_OF(actions); i++)
        if (text_equal_loosely(name, actions[i].name))
            *out = &actions[i];
    if (name && !*out)
        return error_set(err, ERROR_USAGE, "pool takes url, key or forget, not \"%.100s\"", name);
    return !name || !text_is_empty(invocation_operand(call, 1)) ||
           error_set(err, ERROR_USAGE, "give `guestroom pool %s %s`", (*out)->name,
                     (*out)->operand);
}

static bool run_pool(struct invocation *call, struct error *err) {
    const struct action *action = NULL;
    const char *operand = invocation_operand(call, 1);
    AUTO_STORE struct store *store = NULL;
    AUTO_JSON json_t *pool = NULL;
    if (!find_action(call, &action, err) || !host_open(call, &store, err))
        return false;
    if (!hosts_own_id(store))
        return error_set(err, ERROR_USAGE,
                         "this host is in no pool; name the pool's PostgreSQL with --database URL "
                         "or GUESTROOM_DATABASE");
    if ((action && !action->take(store, operand, err)) || !roster_describe(store, &pool, err))
        return false;
    if (host_print_json(call, NULL, pool))
        return true;
    if (action && action->outcome) {
        output_line("%s %s", operand, action->outcome);
        return true;
    }
    output_print(stdout, STYLE_PLAIN, "The pool: ");
    host_print_pool_url(pool);
    host_print_pool_hosts(pool, 2);
    return true;
}

const struct command pool_command = {
    .name = "pool",
    .side = SIDE_HOST,
    .operands = "[url URL | key FILE | forget HOST]",
    .most_operands = 2,
    .summary = "List a pool's hosts, or set up its load balancer",
    .details = "A pool is several hosts that share one --database, behind HAProxy. `url` sets the "
               "address of HAProxy, which invites then hold. `key` writes the pool's certificate "
               "and private key to a file for HAProxy. `forget` takes a host that is gone for good "
               "off the list, by its name or the start of its id.\n"
               "  guestroom pool url pool.example.com:7443",
    .flags = (const struct flag[]){JSON_FLAG, {0}},
    .choices = "url key forget",
    .run = run_pool,
};
