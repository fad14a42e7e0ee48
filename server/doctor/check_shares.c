#include "server/doctor/checks_internal.h"

#include "agents/agent.h"
#include "base/text.h"
#include "gateway/model/model_call.h"
#include "gateway/model/model_error.h"
#include "server/sharing/lending.h"
#include "server/sharing/trial_start.h"
#include "server/store/settings.h"
#include "server/store/shares.h"

enum { KEY_CHECK_MOST_MS = 10000 };

static bool lists_models_for_anyone(const struct share *share) {
    /* It only borrows, so it is not freed. */
    struct share keyless = *share;
    keyless.key = NULL;
    unsigned status = 0;
    struct error ignored;
    return model_key_check(&keyless, KEY_CHECK_MOST_MS, &status, &ignored) && status == 200;
}

static void check_key(json_t *checks, const struct share *share, bool online) {
    AUTO_FREE char *name = text_format("%s %s", share->name, share->key ? "key" : "server");
    unsigned status = 0;
    struct error failure;
    if (!online) {
        check_add(checks, name, CHECK_WARNING, "not checked, since that would call %s",
                  share->base_url);
    } else if (model_key_check(share, KEY_CHECK_MOST_MS, &status, &failure)) {
        if (status == 200 && share->key && lists_models_for_anyone(share))
            check_add(checks, name, CHECK_WARNING,
                      "not checked, since %s lists its models without a key", share->base_url);
        else if (status == 200)
            check_add(checks, name, CHECK_OK, "%s %s", share->key ? "accepted by" : "answers at",
                      share->base_url);
        else
            check_add(checks, name, CHECK_WARNING,
                      "could not be checked: %s answers %u when asked for its models",
                      share->base_url, status);
    } else if (failure.code == ERROR_HOST_KEY) {
        check_add(checks, name, CHECK_FAILED, "%s %s", share->base_url,
                  share->key ? "refuses it" : "wants a key");
        check_remedy(checks, "Give %s: `guestroom share %s --key-file FILE`.",
                     model_error_wanted_key(&failure), share->name);
    } else {
        check_add(checks, name, CHECK_FAILED, "no answer from %s: %s", share->base_url,
                  failure.message);
        check_remedy(checks, "Check the network, your proxy settings and the share's --base-url.");
    }
}

static void add_caveats(const struct agent *agent, const struct share *share, const char *version,
                        struct string_list *caveats) {
    const struct agent_info *info = agent_info(agent);
    if (info->needs_model && !info->tested_version)
        string_list_add(caveats, "It is untested: support for it follows its documentation alone.");
    else if (info->needs_model && version && !strstr(version, info->tested_version))
        string_list_format(caveats, "guestroom is tested with version %s.", info->tested_version);
    if (agent_facts(agent, share).credentials == CREDENTIALS_EXPOSED)
        string_list_format(caveats, "Your %s is exposed to the agent, and was not checked.",
                           share->login ? "login" : "key");
}

static void check_agent(json_t *checks, struct store *store, struct share *share) {
    AUTO_AGENT struct agent *agent = NULL;
    AUTO_FREE char *version = NULL;
    AUTO_STRINGS struct string_list caveats = {0};
    struct error failure;
    struct error unfit = {0};
    if (!agent_load(store_folder(store), share->name, &agent, &failure) ||
        !agent_complete_share(agent, share, &failure) ||
        !trial_start_examine(store, share, &version, &caveats, &unfit, &failure) ||
        unfit.code != ERROR_NONE) {
        check_add(checks, share->name, CHECK_FAILED, "%s",
                  unfit.code != ERROR_NONE ? unfit.message : failure.message);
        check_remedy(checks, "Mend that and run `guestroom share %s`, or unshare it.", share->name);
        return;
    }
    add_caveats(agent, share, version, &caveats);
    AUTO_FREE char *joined = string_list_join(&caveats, "\n");
    if (version)
        check_add(checks, share->name, *joined ? CHECK_WARNING : CHECK_OK, "starts: %s%s%s",
                  version, *joined ? "\n" : "", joined);
    else
        check_add(checks, share->name, *joined ? CHECK_WARNING : CHECK_OK, "%s",
                  *joined ? joined : "starts");
}

static bool check_share(json_t *checks, struct store *store, const char *name, bool online,
                        struct error *err) {
    AUTO_SHARE struct share share = {0};
    if (!shares_get(store, name, &share, err))
        return false;
    if (share.kind == SHARE_AGENT)
        check_agent(checks, store, &share);
    if (share.api != API_NONE)
        check_key(checks, &share, online);
    return true;
}

bool check_shares(json_t *checks, struct store *store, bool online, struct error *err) {
    bool sharing = false;
    AUTO_JSON json_t *choices = NULL;
    if (!settings_sharing(store, &sharing, err) || !lending_choices(store, &choices, err))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(choices); i++) {
        const json_t *choice = json_array_get(choices, i);
        const char *name = json_get_text(choice, "name");
        bool enabled = json_get_flag(choice, "enabled");
        if (enabled && !check_share(checks, store, name, online, err))
            return false;
        if (!enabled && json_get_text(choice, "problem"))
            check_add(checks, name, CHECK_WARNING, "%s", json_get_text(choice, "problem"));
        count += enabled;
    }
    if (!sharing || count == 0) {
        check_add(checks, "sharing", CHECK_WARNING, sharing ? "nothing is shared" : "is off");
        check_remedy(checks, sharing ? "`guestroom share` lists what could be."
                                     : "Switch it on with `guestroom share on`.");
    }
    return true;
}
