/* What is shared, and what could be. */
#include "cli/host/commands.h"

#include "base/text.h"
#include "cli/terminal/table.h"
#include "server/sharing/lending.h"
#include "server/store/settings.h"
#include "server/store/shares.h"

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

static void print_unshared(const json_t *choices) {
    AUTO_STRINGS struct string_list found = {0};
    AUTO_STRINGS struct string_list missing = {0};
    AUTO_STRINGS struct string_list by_key = {0};
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *offer = json_array_get(choices, i);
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

void host_warn_if_off(bool sharing) {
    if (!sharing)
        output_warning("sharing is off, so peers get nothing until `guestroom share on`");
}

bool host_list_shares(const struct invocation *call, struct store *store, struct error *err) {
    bool sharing = false;
    AUTO_JSON json_t *shares = NULL;
    AUTO_JSON json_t *choices = NULL;
    if (!settings_sharing(store, &sharing, err) || !shares_list(store, &shares, err) ||
        !lending_choices(store, &choices, err))
        return false;
    AUTO_JSON json_t *report =
        json_pack("{sb sO sO}", "sharing", sharing, "shares", shares, "offers", choices);
    if (host_print_json(call, NULL, report))
        return true;
    host_print_shares(shares, 0);
    print_unshared(choices);
    host_warn_if_off(sharing);
    return true;
}
