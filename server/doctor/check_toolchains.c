#include "server/doctor/checks_internal.h"

#include "base/text.h"
#include "server/sharing/overview.h"

static void check_toolchain(json_t *checks, const json_t *tool) {
    const char *folder = json_get_text(tool, "folder");
    const char *quote = strpbrk(folder, " &;()$") ? "'" : "";
    bool to_all = json_get_flag(tool, "lent");
    AUTO_FREE char *name = text_format("tool %s", json_get_text(tool, "name"));
    AUTO_STRINGS struct string_list peers = {0};
    json_get_strings(tool, "peers", &peers);

    if (json_get_text(tool, "problem")) {
        check_add(checks, name, CHECK_FAILED, "%s, so runs fail", json_get_text(tool, "problem"));
        check_remedy(checks, "Put it back, or: `guestroom policy%s%s --remove-tool %s%s%s`.",
                     to_all ? "" : " --peer ", to_all || !peers.count ? "" : peers.items[0], quote,
                     folder, quote);
    } else if (to_all || peers.count > 0) {
        AUTO_FREE char *listed = string_list_join(&peers, ", ");
        check_add(checks, name, CHECK_OK, "%s is lent to %s: %s", folder,
                  to_all ? "everyone" : listed, json_get_text(tool, "summary"));
    } else {
        check_add(checks, name, CHECK_OK, "%s could be lent: %s", folder,
                  json_get_text(tool, "summary"));
        check_remedy(checks, "To lend it: `guestroom policy --tool %s%s%s`.", quote, folder, quote);
    }
}

bool check_toolchains(json_t *checks, struct store *store, struct error *err) {
    AUTO_JSON json_t *toolchains = NULL;
    if (!overview_toolchains(store, &toolchains, err))
        return false;
    for (size_t i = 0; i < json_array_size(toolchains); i++)
        check_toolchain(checks, json_array_get(toolchains, i));
    return true;
}
