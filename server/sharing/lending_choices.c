#include "server/sharing/lending.h"

#include "agents/agent.h"
#include "base/text.h"
#include "server/store/shares.h"

/* The share of that name, taken out of `shares`, or else a row for one that is not shared. */
static json_t *take_row(json_t *shares, const char *name, const char *kind) {
    for (size_t i = 0; i < json_array_size(shares); i++) {
        json_t *row = json_array_get(shares, i);
        if (text_equal(json_get_text(row, "name"), name)) {
            json_object_set_new(json_incref(row), "shared", json_true());
            json_array_remove(shares, i);
            return row;
        }
    }
    return json_pack("{so ss sb sb sn sn sn sb sb s[]}", "name", json_text(name), "kind", kind,
                     "shared", false, "enabled", false, "path", "api", "base_url", "has_key", false,
                     "login", false, "models");
}

static json_t *with_info(json_t *row, const struct agent_info *info) {
    json_object_set_new(row, "title", json_text(info->title));
    json_object_set_new(row, "needs_key", json_boolean(info->needs_model));
    json_object_set_new(row, "has_login", json_boolean(info->has_login));
    json_object_set_new(row, "tested", json_boolean(info->tested_version || !info->needs_model));
    return row;
}

static json_t *agent_choice(struct store *store, json_t *shares, const char *name) {
    json_t *row = take_row(shares, name, "agent");
    AUTO_AGENT struct agent *agent = NULL;
    struct error problem;
    if (!agent_load(store_folder(store), name, &agent, &problem)) {
        json_object_set_new(row, "problem", json_text(problem.message));
        return with_info(row, &(struct agent_info){.title = name});
    }
    AUTO_FREE char *path = NULL;
    if (!json_get_flag(row, "shared") && agent_find(agent, &path, &problem))
        json_object_set_new(row, "path", json_text(path));
    return with_info(row, agent_info(agent));
}

static json_t *provider_choice(json_t *shares, const char *name) {
    bool built_in = provider_find(name) != NULL;
    struct agent_info info = {.title = name, .tested_version = "", .needs_model = built_in};
    return with_info(take_row(shares, name, "provider"), &info);
}

bool lending_choices(struct store *store, json_t **out, struct error *err) {
    AUTO_JSON json_t *shares = NULL;
    AUTO_STRINGS struct string_list agents = {0};
    if (!shares_list(store, &shares, err) || !agent_names(store_folder(store), &agents, err))
        return false;
    json_t *choices = json_array();
    for (size_t i = 0; i < agents.count; i++)
        json_array_append_new(choices, agent_choice(store, shares, agents.items[i]));
    for (size_t i = 0; i < PROVIDER_COUNT; i++)
        json_array_append_new(choices, provider_choice(shares, providers[i].name));

    /* Left are the operator's own providers, and agents whose descriptor is gone. */
    while (json_array_size(shares) > 0) {
        const json_t *row = json_array_get(shares, 0);
        const char *name = json_get_text(row, "name");
        json_array_append_new(choices, text_equal(json_get_text(row, "kind"), "agent")
                                           ? agent_choice(store, shares, name)
                                           : provider_choice(shares, name));
    }
    *out = choices;
    return true;
}
