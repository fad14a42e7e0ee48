#include "policy/policy.h"

#include "base/text.h"
#include "base/units.h"
#include "policy/host_rule.h"

const struct preset presets[PRESET_COUNT] = {
    /*           jail, network, web_search, edits, shell */
    {"balanced", {true, true, true, true, true}, 900},
    {"hardened", {true, false, false, true, false}, 600},
    {"readonly", {true, false, false, false, false}, 600},
    {"trusted", {false, true, true, true, true}, 0},
};

const char *control_name(enum control control) {
    static const char *const names[CONTROL_COUNT] = {"jail", "network", "web_search", "edits",
                                                     "shell"};
    return names[control];
}

struct policy policy_default(void) {
    struct policy policy = {.timeout = presets[0].timeout};
    memcpy(policy.on, presets[0].on, sizeof policy.on);
    return policy;
}

struct policy policy_copy(const struct policy *policy) {
    struct policy copy = *policy;
    copy.allowed_hosts = (struct string_list){0};
    string_list_add_all(&copy.allowed_hosts, &policy->allowed_hosts);
    copy.tools = (struct string_list){0};
    string_list_add_all(&copy.tools, &policy->tools);
    copy.shares = copy.models = (struct string_list){0};
    string_list_add_all(&copy.shares, &policy->shares);
    string_list_add_all(&copy.models, &policy->models);
    return copy;
}

void policy_free(struct policy *policy) {
    string_list_free(&policy->allowed_hosts);
    string_list_free(&policy->tools);
    string_list_free(&policy->shares);
    string_list_free(&policy->models);
}

const char *policy_preset_name(const struct policy *policy) {
    for (size_t i = 0; i < PRESET_COUNT; i++)
        if (memcmp(presets[i].on, policy->on, sizeof policy->on) == 0)
            return presets[i].name;
    return "custom";
}

json_t *policy_to_json(const struct policy *policy) {
    json_t *json = json_pack("{ss}", "preset", policy_preset_name(policy));
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        json_object_set_new(json, control_name(control), json_boolean(policy->on[control]));
    json_object_set_new(json, "timeout", json_integer(policy->timeout));
    json_object_set_new(json, "allow_soft", json_boolean(policy->allow_soft));
    json_object_set_new(json, "allowed_hosts", json_from_strings(&policy->allowed_hosts));
    if (policy->shares.count > 0)
        json_object_set_new(json, "shares", json_from_strings(&policy->shares));
    if (policy->models.count > 0)
        json_object_set_new(json, "models", json_from_strings(&policy->models));
    return json;
}

json_t *policy_to_json_for_operator(const struct policy *policy) {
    json_t *json = policy_to_json(policy);
    json_object_set_new(json, "tools", json_from_strings(&policy->tools));
    return json;
}

static bool write_preset(json_t *layer, const json_t *name, struct error *err) {
    for (size_t i = 0; i < PRESET_COUNT; i++) {
        if (!text_equal_loosely(json_string_value(name), presets[i].name))
            continue;
        for (enum control control = 0; control < CONTROL_COUNT; control++)
            json_object_set_new(layer, control_name(control), json_boolean(presets[i].on[control]));
        json_object_set_new(layer, "timeout", json_integer(presets[i].timeout));
        return true;
    }
    AUTO_FREE char *typed = json_to_text(name);
    return error_set(err, ERROR_USAGE,
                     "%s is not a preset; choose balanced, hardened, readonly or trusted", typed);
}

static bool read_switch(const json_t *value, json_t **out, struct error *err) {
    bool on = json_is_true(value);
    if (!json_is_boolean(value) && !json_is_string(value))
        return error_set(err, ERROR_USAGE, "must be true or false");
    if (json_is_string(value) && !switch_parse(json_string_value(value), &on, err))
        return false;
    *out = json_boolean(on);
    return true;
}

static bool read_timeout(const json_t *value, json_t **out, struct error *err) {
    int64_t seconds = 0;
    if (!json_read_amount(value, UNIT_SECONDS, &seconds, err))
        return false;
    *out = json_integer(seconds);
    return true;
}

static bool read_hosts(const json_t *value, json_t **out, struct error *err) {
    if (!json_is_array(value))
        return error_set(err, ERROR_USAGE, "must be a list of hosts");
    AUTO_STRINGS struct string_list rules = {0};
    for (size_t i = 0; i < json_array_size(value); i++) {
        const char *typed = json_string_value(json_array_get(value, i));
        AUTO_FREE char *rule = NULL;
        if (!host_rule_parse(typed ? typed : "", &rule, err))
            return false;
        string_list_add_new(&rules, rule);
    }
    *out = json_from_strings(&rules);
    return true;
}

/* Whether a folder may be lent is for sandbox/toolchains/ to say, at each start too. */
static bool read_tools(const json_t *value, json_t **out, struct error *err) {
    AUTO_JSON json_t *holder = json_pack("{sO}", "tools", value);
    AUTO_STRINGS struct string_list given = {0};
    json_get_strings(holder, "tools", &given);
    if (!json_is_array(value) || given.count != json_array_size(value))
        return error_set(err, ERROR_USAGE, "must be a list of folders");
    AUTO_STRINGS struct string_list folders = {0};
    string_list_add_all_new(&folders, &given);
    *out = json_from_strings(&folders);
    return true;
}

/* A list, or text with commas. "all" gives null. */
static bool read_names(const json_t *value, json_t **out, struct error *err) {
    AUTO_STRINGS struct string_list given = {0};
    bool is_text = json_is_string(value) || json_is_array(value);
    for (size_t i = 0; is_text && i < (json_is_array(value) ? json_array_size(value) : 1); i++) {
        const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;
        is_text = json_is_string(item);
        if (is_text)
            string_list_split(&given, json_string_value(item), ",; \t\n");
    }
    AUTO_STRINGS struct string_list names = {0};
    string_list_add_all_new(&names, &given);
    const char *only = names.count == 1 ? names.items[0] : NULL;
    if (!is_text || names.count == 0 || text_equal_any_case(only, "none"))
        return error_set(err, ERROR_USAGE,
                         "name at least one, or say `all`; to allow nothing, revoke the peer");
    bool is_all = text_equal_any_case(only, "all") || text_equal_any_case(only, "any");
    *out = is_all ? json_null() : json_from_strings(&names);
    return true;
}

typedef bool field_reader(const json_t *value, json_t **out, struct error *err);

static field_reader *reader_for(const char *field) {
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        if (text_equal(field, control_name(control)))
            return read_switch;
    if (text_equal(field, "shares") || text_equal(field, "models"))
        return read_names;
    return text_equal(field, "allow_soft")      ? read_switch
           : text_equal(field, "timeout")       ? read_timeout
           : text_equal(field, "allowed_hosts") ? read_hosts
           : text_equal(field, "tools")         ? read_tools
                                                : NULL;
}

bool policy_layer_change(json_t *layer, const json_t *change, struct error *err) {
    const json_t *preset = json_object_get(change, "preset");
    if (preset && !json_is_null(preset) && !write_preset(layer, preset, err))
        return false;

    const char *field = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)change, field, value) {
        field_reader *read = reader_for(field);
        json_t *checked = NULL;
        if (text_equal(field, "preset"))
            continue;
        if (!read)
            return error_set(err, ERROR_USAGE,
                             "a policy has no \"%s\"; it has preset, jail, network, web_search, "
                             "edits, shell and timeout",
                             field);
        if (!json_is_null(value) && !read(value, &checked, err))
            return error_prefix(err, "%s", field);
        if (!checked || json_is_null(checked))
            json_object_del(layer, field);
        else
            json_object_set_new(layer, field, checked);
    }
    return true;
}

static void take_switch(const json_t *layer, const char *field, bool *setting) {
    if (json_object_get(layer, field))
        *setting = json_get_flag(layer, field);
}

static void take_list(const json_t *layer, const char *field, struct string_list *setting) {
    AUTO_STRINGS struct string_list more = {0};
    json_get_strings(layer, field, &more);
    string_list_add_all_new(setting, &more);
}

void policy_add_layer(struct policy *policy, const json_t *layer) {
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        take_switch(layer, control_name(control), &policy->on[control]);
    take_switch(layer, "allow_soft", &policy->allow_soft);
    if (json_object_get(layer, "timeout"))
        policy->timeout = json_get_integer(layer, "timeout");
    take_list(layer, "allowed_hosts", &policy->allowed_hosts);
    take_list(layer, "tools", &policy->tools);
    take_list(layer, "shares", &policy->shares);
    take_list(layer, "models", &policy->models);
}
