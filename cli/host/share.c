/* share and unshare. */
#include "cli/host/commands.h"

#include "base/file.h"
#include "base/os/system.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "cli/terminal/output.h"
#include "server/sharing/lending.h"
#include "server/store/settings.h"

enum { KEY_FILE_MOST_BYTES = 256 * 1024 };

static bool ask_for_key(struct buffer *out, struct error *err) {
    os_catch_interrupts();
    os_terminal_echo(false);
    output_print(stderr, STYLE_PLAIN, "Paste the key, which is not shown, and press Enter: ");
    int c = getchar();
    for (; c != EOF && c != CONTROL_C && c != '\n' && out->size < KEY_FILE_MOST_BYTES;
         c = getchar())
        buffer_add_byte(out, (char)c);
    os_terminal_echo(true);
    output_print(stderr, STYLE_PLAIN, "\n");
    return c == '\n' || error_set(err, ERROR_CANCELLED, "no key was entered, so nothing changed");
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

static void print_notes(const struct string_list *notes) {
    for (size_t i = 0; i < notes->count; i++)
        output_paragraph(stdout, STYLE_PLAIN, 0, notes->items[i]);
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
    print_notes(&lending->notes);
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
    if (!lending_commit(store, &request, &lending, err) || !settings_sharing(store, &sharing, err))
        return false;
    print_lending(call, &lending);
    print_warnings(&lending, printed);
    host_warn_if_off(sharing);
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
    return name ? lend(call, store, err) : host_list_shares(call, store, err);
}

static bool run_unshare(struct invocation *call, struct error *err) {
    const char *name = invocation_operand(call, 0);
    AUTO_STRINGS struct string_list notes = {0};
    AUTO_STORE struct store *store = NULL;
    if (!host_open(call, &store, err))
        return false;
    if (!lending_end(store, name, &notes, err))
        return err->code == ERROR_NOT_FOUND &&
               error_set(err, err->code, "%s; `guestroom share` lists what is", err->message);
    output_line("No longer sharing %s. Its settings, and any key, are forgotten.", name);
    print_notes(&notes);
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
