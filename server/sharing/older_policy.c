#include "server/sharing/older_policy.h"

#include "policy/isolation.h"
#include "server/store/settings.h"

static void add_dropped(struct string_list *keeps, const char *kind, const struct string_list *then,
                        const struct string_list *now) {
    for (size_t i = 0; i < then->count; i++)
        if (!string_list_has(now, then->items[i]))
            string_list_format(keeps, "the %s %s", kind, then->items[i]);
}

static void compare(const struct policy *then, const struct policy *now, bool is_soft,
                    struct string_list *keeps) {
    static const char *const words[CONTROL_COUNT] = {
        [CONTROL_NETWORK] = "the network",
        [CONTROL_WEB_SEARCH] = "web search",
        [CONTROL_EDITS] = "edits",
        [CONTROL_SHELL] = "the shell",
    };
    if (is_soft && now->on[CONTROL_JAIL] && (!then->on[CONTROL_JAIL] || !now->allow_soft))
        string_list_add(keeps, "no jail");
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        if (words[control] && then->on[control] && !now->on[control])
            string_list_add(keeps, words[control]);
    if (now->timeout > 0 && then->timeout == 0)
        string_list_add(keeps, "no time limit");
    else if (now->timeout > 0 && then->timeout > now->timeout)
        string_list_format(keeps, "a time limit of %s",
                           amount_show(then->timeout, UNIT_SECONDS).text);
    add_dropped(keeps, "allowed host", &then->allowed_hosts, &now->allowed_hosts);
    add_dropped(keeps, "toolchain", &then->tools, &now->tools);
}

static bool add_if_older(struct store *store, const json_t *run, json_t *list, struct error *err) {
    const json_t *began_with = json_object_get(run, "policy");
    AUTO_POLICY struct policy now = {0};
    if (!began_with)
        return true;
    /* The run of a peer who was just revoked is ending. */
    if (!settings_policy(store, json_get_text(run, "peer"), &now, err))
        return err->code == ERROR_NOT_FOUND;
    AUTO_POLICY struct policy then = policy_default();
    policy_add_layer(&then, began_with);
    const json_t *isolation = json_object_get(run, "isolation");
    AUTO_STRINGS struct string_list keeps = {0};
    compare(&then, &now,
            json_is_object(isolation) ? !isolation_from_json(isolation).kernel
                                      : !then.on[CONTROL_JAIL],
            &keeps);
    if (keeps.count > 0)
        json_array_append_new(list, json_pack("{sO sO so}", "id", json_object_get(run, "id"),
                                              "peer", json_object_get(run, "peer"), "keeps",
                                              json_from_strings(&keeps)));
    return true;
}

bool older_policy_runs(struct store *store, const json_t *runs, json_t **out, struct error *err) {
    AUTO_JSON json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (!add_if_older(store, json_array_get(runs, i), list, err))
            return false;
    *out = STEAL(list);
    return true;
}
