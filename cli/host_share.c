/* share and unshare. */
#include "cli/host_commands.h"

#include "base/file.h"
#include "base/os_system.h"
#include "base/os_terminal.h"
#include "base/text.h"
#include "cli/table.h"
#include "server/settings/lending.h"
#include "server/store/settings.h"
#include "server/store/shares.h"

enum { KEY_FILE_MOST_BYTES = 256 * 1024 };

static bool ask_for_key(struct buffer *out, struct error *err) {
    /* Ctrl-C must not leave the terminal mute, so it is only noted. */
    os_catch_interrupts();
    os_terminal_echo(false);
    output_print(stderr, STYLE_PLAIN, "Paste the key, which is not shown, and press Enter: ");
    for (int c; (c = getchar()) != EOF && c != '\n' && out->size < KEY_FILE_MOST_BYTES;)
        buffer_add_byte(out, (char)c);
    os_terminal_echo(true);
    output_print(stderr, STYLE_PLAIN, "\n");
    return os_interrupt_count() == 0 || error_set(err, ERROR_CANCELLED, "nothing was changed");
}

static bool read_key_file(const char *path, struct buffer *out, struct error *err) {
    if (text_equal(path, "-"))
        return os_is_terminal(stdin)
                   ? ask_for_key(out, err)
                   : file_read_fd(STDIN_FILENO, "standard input", KEY_FILE_MOST_BYTES, out, err);
    if (file_read(path, KEY_FILE_MOST_BYTES, out, err))
        return true;
    /* What may be the key itself is not repeated. */
    if (err->code == ERROR_NOT_FOUND && strlen(path) > 24 && !strpbrk(path, "/\\."))
        return error_set(err, ERROR_USAGE,
                         "--key-file takes the name of a file, not the key; to paste the key, give "
                         "--key-file -");
    return error_prefix(err, "--key-file");
}

static void add_share_row(struct table *table, const json_t *share) {
    AUTO_STRINGS struct string_list models = {0};
    json_get_strings(share, "models", &models);
    AUTO_FREE char *joined = string_list_join(&models, ", ");
    const char *kind = json_get_text(share, "kind");
    const char *where = json_get_text(share, text_equal(kind, "agent") ? "path" : "base_url");
    bool login = json_get_flag(share, "login");
    bool has_key = json_get_flag(share, "has_key");
    bool has_model = login || has_key || json_get_text(share, "base_url");
    bool enabled = json_get_flag(share, "enabled");

    table_cell(table, enabled ? STYLE_BOLD : STYLE_DIM, "%s%s", json_get_text(share, "name"),
               enabled ? "" : " (off)");
    table_cell(table, STYLE_PLAIN, "%s", kind);
    table_cell(table, login ? STYLE_WARN : STYLE_PLAIN, login ? "login" : has_key ? "key" : "-");
    table_cell(table, STYLE_PLAIN, "%s", models.count > 0 ? joined : has_model ? "any" : "-");
    table_cell(table, STYLE_DIM, "%s", where ? where : "built in");
    table_end_row(table);
}

void host_print_shares(const json_t *shares, size_t indent) {
    AUTO_TABLE struct table table = {.indent = indent};
    table_heading(&table, "NAME|KIND|USES|MODELS|FROM");
    for (size_t i = 0; i < json_array_size(shares); i++)
        add_share_row(&table, json_array_get(shares, i));
    if (json_array_size(shares) > 0)
        table_print(&table, stdout);
    else
        output_line("%*sNothing is shared. Start with `guestroom share NAME`.", (int)indent, "");
}

static void print_names(const char *label, const struct string_list *names) {
    AUTO_FREE char *joined = string_list_join(names, ", ");
    if (names->count == 0)
        return;
    output_print(stdout, STYLE_DIM, "%-23s", label);
    output_paragraph(stdout, STYLE_PLAIN, 23, joined);
}

static void print_unshared(const json_t *offers) {
    AUTO_STRINGS struct string_list found = {0};
    AUTO_STRINGS struct string_list missing = {0};
    AUTO_STRINGS struct string_list by_key = {0};
    for (size_t i = 0; i < json_array_size(offers); i++) {
        const json_t *offer = json_array_get(offers, i);
        bool is_here = json_get_text(offer, "path") || !json_get_flag(offer, "needs_key");
        bool is_agent = text_equal(json_get_text(offer, "kind"), "agent");
        if (json_get_text(offer, "problem"))
            output_warning("%s", json_get_text(offer, "problem"));
        else if (!json_get_flag(offer, "shared"))
            string_list_add(!is_agent ? &by_key
                            : is_here ? &found
                                      : &missing,
                            json_get_text(offer, "name"));
    }
    output_line("%s", "");
    print_names("Agents ready to share", &found);
    print_names("Agents not installed", &missing);
    print_names("Providers, by API key", &by_key);
}

static void warn_if_off(bool sharing) {
    if (!sharing)
        output_warning("sharing is off, so peers get nothing until `guestroom share on`");
}

static bool list_shares(const struct invocation *call, struct store *store, struct error *err) {
    bool sharing = false;
    AUTO_JSON json_t *shares = NULL;
    AUTO_JSON json_t *offers = NULL;
    if (!settings_sharing(store, &sharing, err) || !shares_list(store, &shares, err) ||
        !lending_offers(store, &offers, err))
        return false;
    AUTO_JSON json_t *report =
        json_pack("{sb sO sO}", "sharing", sharing, "shares", shares, "offers", offers);
    if (host_print_json(call, NULL, report))
        return true;
    host_print_shares(shares, 0);
    print_unshared(offers);
    warn_if_off(sharing);
    return true;
}

static bool switch_sharing(const struct invocation *call, struct store *store, bool on,
                           struct error *err) {
    if (!settings_set_sharing(store, on, err))
        return false;
    if (!host_print_json(call, "sharing", json_boolean(on)))
        output_line(on ? "Sharing is on."
                       : "Sharing is off, and any runs are ended. `guestroom share on` brings all "
                         "back as it was.");
    return true;
}

static void print_lending(const struct invocation *call, const struct lending *lending) {
    const struct share *share = &lending->share;
    AUTO_JSON json_t *report = json_pack(
        "{ss so so so}", "name", share->name, "version", json_text(lending->version), "notes",
        json_from_strings(&lending->notes), "warnings", json_from_strings(&lending->warnings));
    if (host_print_json(call, NULL, report))
        return;
    const char *where = share->kind == SHARE_AGENT ? share->path : share->base_url;
    AUTO_FREE char *models = string_list_join(&share->models, ", ");
    output_print(stdout, STYLE_GOOD, "Sharing %s", share->name);
    output_line("%s%s%s%s.", where ? ", from " : "", where ? where : "",
                *models ? ", limited to " : "", models);
    if (lending->version && share->path)
        output_line("It starts, and says: %s", lending->version);
    for (size_t i = 0; i < lending->notes.count; i++)
        output_paragraph(stdout, STYLE_PLAIN, 0, lending->notes.items[i]);
}

static size_t print_warnings(const struct lending *lending, size_t from) {
    for (size_t i = from; i < lending->warnings.count; i++)
        output_warning("%s", lending->warnings.items[i]);
    return lending->warnings.count;
}

static bool lend(const struct invocation *call, struct store *store, struct error *err) {
    const char *key_file = invocation_value(call, "key-file");
    AUTO_BUFFER struct buffer key_text = {0};
    if (key_file && !read_key_file(key_file, &key_text, err))
        return false;
    AUTO_STRINGS struct string_list models = {0};
    invocation_values(call, "models", &models);
    AUTO_FREE char *all_models = string_list_join(&models, ",");
    struct lending_request request = {
        .name = invocation_operand(call, 0),
        .path = invocation_value(call, "path"),
        .base_url = invocation_value(call, "base-url"),
        .api = invocation_value(call, "api"),
        .models = models.count > 0 ? all_models : NULL,
        .key_text = key_file ? &key_text : NULL,
        .key_source = text_equal(key_file, "-") ? "standard input" : key_file,
        .login = invocation_has(call, "login"),
        .accept_terms = invocation_has(call, "accept-terms"),
    };

    AUTO_LENDING struct lending lending = {0};
    if (!lending_prepare(store, &request, &lending, err))
        return false;
    size_t printed = print_warnings(&lending, 0);
    bool sharing = false;
    if (!lending_commit(store, &lending, err) || !settings_sharing(store, &sharing, err))
        return false;
    print_lending(call, &lending);
    print_warnings(&lending, printed);
    warn_if_off(sharing);
    return true;
}

static bool run_share(struct invocation *call, struct error *err) {
    const char *name = invocation_operand(call, 0);
    bool is_switch = text_equal_loosely(name, "on") || text_equal_loosely(name, "off");
    for (const struct flag *flag = share_command.flags; flag->name; flag++)
        if ((!name || is_switch) && invocation_has(call, flag->name) &&
            !text_equal(flag->name, "json"))
            return error_set(err, ERROR_USAGE, "--%s needs the name of an agent or a provider",
                             flag->name);
    AUTO_STORE struct store *store = NULL;
    if (!host_open(call, &store, err))
        return false;
    if (is_switch)
        return switch_sharing(call, store, text_equal_loosely(name, "on"), err);
    return name ? lend(call, store, err) : list_shares(call, store, err);
}

static bool run_unshare(struct invocation *call, struct error *err) {
    AUTO_FREE char *name = text_lower(text_copy(invocation_operand(call, 0)));
    AUTO_STORE struct store *store = NULL;
    if (!host_open(call, &store, err))
        return false;
    if (!shares_remove(store, name, err))
        return err->code == ERROR_NOT_FOUND &&
               error_set(err, err->code, "%s; `guestroom share` lists what is", err->message);
    output_line("No longer sharing %s. Its settings, and any key, are forgotten.", name);
    return true;
}

#define NAMES                                                                                      \
    "antigravity claude cline codex cursor devin gemini grok shell anthropic google openai xai"

const struct command share_command = {
    .name = "share",
    .side = SIDE_HOST,
    .operands = "[NAME|on|off]",
    .most_operands = 1,
    .summary = "Lend an agent or a model API, or list what is lent",
    .details =
        "An agent runs here, in a jail, on a project that the peer uploads. With a provider, "
        "only model calls pass through. `on` and `off` are the master switch.\n"
        "Without --key-file, the key is taken from the provider's share or from the usual "
        "variable, such as ANTHROPIC_API_KEY. Sharing a name again changes only what you "
        "give.\n\n"
        "  guestroom share claude --key-file key.txt\n"
        "  guestroom share openai --key-file - --models gpt-5,gpt-5-mini\n"
        "  guestroom share ollama --base-url http://127.0.0.1:11434/v1",
    .flags =
        (const struct flag[]){
            {"key-file", "FILE", "Read the API key from here; - is standard input"},
            {"models", "A,B|all", "Allow only these models; the first is the default"},
            {"base-url", "URL|default", "Call this address, written as the vendor's SDK takes it"},
            {"api", "openai|anthropic|google", "What a provider of your own speaks (openai)"},
            {"path", "FILE", "The agent's program, if it is not found by itself"},
            {"login", NULL, "Lend the agent's signed-in account instead of a key"},
            {"accept-terms", NULL, "Confirm that your vendor's terms let you lend a login"},
            JSON_FLAG,
            {0},
        },
    .choices = "on off " NAMES,
    .run = run_share,
};

const struct command unshare_command = {
    .name = "unshare",
    .side = SIDE_HOST,
    .operands = "NAME",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Stop lending an agent or a provider, and forget its key",
    .choices = NAMES,
    .run = run_unshare,
};
