#include "agents/descriptor/descriptor.h"

#include "agents/descriptor/condition.h"
#include "agents/descriptor/schema.h"
#include "agents/descriptor/template.h"
#include "agents/install/version.h"
#include "agents/live/protocols.h"
#include "agents/turn/inside.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/utf8.h"
#include "policy/host_rule.h"

enum { FORMAT = 1 };

static bool bad(struct error *err, const char *problem) {
    return error_set(err, ERROR_BAD_DESCRIPTOR, "%s", problem);
}

static bool check_filled(const char *text, struct error *err) {
    return *text || bad(err, "must not be empty");
}

static bool check_path(const char *path, struct error *err) {
    return inside_path_is_plain(path) ||
           bad(err, "must be a relative path, with / between its parts and no . or .. part");
}

static bool check_command_place(const char *path, struct error *err) {
    return check_path(path, err) &&
           (strchr(path, '*') || bad(err, "must have a * where the command's name goes"));
}

static bool check_variable(const char *name, struct error *err) {
    return (*name && !strpbrk(name, "= ")) || bad(err, "must be the name of a variable");
}

static bool check_host(const char *host, struct error *err) {
    AUTO_FREE char *rule = NULL;
    return host_rule_parse(host, &rule, err) &&
           (text_equal(host, rule) || error_set(err, ERROR_BAD_DESCRIPTOR, "write it as %s", rule));
}

static bool check_provider(const char *name, struct error *err) {
    return provider_find(name) || bad(err, "must be anthropic, google, openai or xai");
}

static bool check_control(const char *name, struct error *err) {
    return text_equal(name, control_name(CONTROL_WEB_SEARCH)) ||
           text_equal(name, control_name(CONTROL_EDITS)) ||
           text_equal(name, control_name(CONTROL_SHELL)) ||
           bad(err, "must be web_search, edits or shell");
}

static bool check_images(const char *way, struct error *err) {
    return text_equal(way, "mention") || text_equal(way, "launch") || text_equal(way, "tool") ||
           bad(err, "must be mention, launch or tool");
}

static bool check_protocol(const char *name, struct error *err) {
    return protocol_find(name) || bad(err, "must be acp, claude or codex");
}

static bool check_version(const char *version, struct error *err) {
    return version_is_at_least(version, version) ||
           bad(err, "must be three numbers, such as 1.2.3");
}

static const struct field program_fields[] = {
    {"names", SHAPE_TEXT_LIST, .check = check_path},
    {"system", SHAPE_TEXT, .check = check_path},
    {"folders", SHAPE_TEXT_LIST, .check = check_filled},
    {"install", SHAPE_TEXT, .check = check_filled},
    {"package", SHAPE_TEXT, .check = check_path},
    {"native", SHAPE_TEXT_LIST, .check = check_filled},
    {"bundled", SHAPE_TEXT_LIST, .check = check_path},
    {"beside", SHAPE_TEXT_LIST, .check = check_filled},
    {"unpacks_to", SHAPE_TEXT_LIST, .check = check_path},
    {"node_arguments", SHAPE_TEXT_LIST, .check = check_filled},
    {"version_arguments", SHAPE_TEXT_LIST, .check = check_filled},
    {0},
};

static const struct field key_fields[] = {
    {"provider", SHAPE_TEXT, .check = check_provider},
    {"variable", SHAPE_TEXT, .check = check_variable},
    {"hosts", SHAPE_TEXT_LIST, .check = check_host},
    {0},
};

static const struct field login_fields[] = {
    {"file", SHAPE_TEXT, .required = true, .check = check_path},
    {"folder_variable", SHAPE_TEXT, .check = check_variable},
    {"only", SHAPE_TEXT_LIST, .check = check_path},
    {"refreshed", SHAPE_TEXT_LIST, .check = check_filled},
    {"hosts", SHAPE_TEXT_LIST, .required = true, .check = check_host},
    {"variables", SHAPE_TEXT_LIST, .check = check_variable},
    {"caveat", SHAPE_TEXT, .check = check_filled},
    {0},
};

static const struct field settings_fields[] = {
    {"files", SHAPE_TEXT_LIST, .required = true, .check = check_path},
    {"parts", SHAPE_TEXT_LIST, .required = true, .check = check_path},
    {0},
};

static const struct field attachment_fields[] = {
    {"images", SHAPE_TEXT, .check = check_images},
    {"image_block", SHAPE_CONTENT, .check = template_check},
    {0},
};

static const struct field live_fields[] = {
    {"protocol", SHAPE_TEXT, .required = true, .check = check_protocol},
    {"since", SHAPE_TEXT, .check = check_version},
    {"unless", SHAPE_TEXT, .check = condition_check},
    {"when", SHAPE_TEXT, .check = condition_check},
    {0},
};

static const struct field step_fields[] = {
    {"when", SHAPE_TEXT, .check = condition_check},
    {"refuse", SHAPE_TEXT, .check = check_filled},
    {"tools", SHAPE_TEXT_LIST, .check = check_filled},
    {"settings", SHAPE_CONTENT, .check = template_check},
    {"arguments", SHAPE_TEXT_LIST, .check = template_check},
    {"environment", SHAPE_TEXT_MAP, .check = template_check, .check_name = check_variable},
    {"files", SHAPE_CONTENT_MAP, .check = template_check, .check_name = check_path},
    {"copies", SHAPE_TEXT_LIST, .check = check_path},
    {"input", SHAPE_CONTENT, .check = template_check},
    {0},
};

static const struct field agent_fields[] = {
    {"format", SHAPE_NUMBER, .required = true},
    {"title", SHAPE_TEXT, .required = true, .check = check_filled},
    {"tested_version", SHAPE_TEXT, .check = check_filled},
    {"dialect", SHAPE_TEXT, .required = true, .check = dialect_check},
    {"program", SHAPE_OBJECT, .required = true, .fields = program_fields},
    {"key", SHAPE_OBJECT, .fields = key_fields},
    {"login", SHAPE_OBJECT, .fields = login_fields},
    {"obeys", SHAPE_TEXT_LIST, .check = check_control},
    {"hooks", SHAPE_TEXT_LIST, .check = check_path},
    {"harmless", SHAPE_OBJECT, .fields = settings_fields},
    {"overruled", SHAPE_OBJECT, .fields = settings_fields},
    {"commands", SHAPE_TEXT_LIST, .check = check_command_place},
    {"instructions", SHAPE_TEXT_LIST, .check = check_path},
    {"attachments", SHAPE_OBJECT, .fields = attachment_fields},
    {"efforts", SHAPE_TEXT_LIST, .check = check_filled},
    {"renames", SHAPE_TEXT_MAP, .check = check_filled, .check_name = check_filled},
    {"sessions", SHAPE_TEXT, .check = check_path},
    {"live", SHAPE_OBJECT, .fields = live_fields},
    {"launch", SHAPE_OBJECT_LIST, .required = true, .fields = step_fields},
    {0},
};

/* Before the fields, since a later format may have others. */
static bool check_format(const json_t *descriptor, struct error *err) {
    const json_t *format = json_object_get(descriptor, "format");
    if (json_integer_value(format) > FORMAT)
        return bad(err, "format: this is for a later guestroom; upgrade, or write it in format 1");
    return json_integer_value(format) == FORMAT ||
           bad(err, "format: must be 1, with no quotes or decimal point");
}

/* What no one field can say by itself. */
static bool check_whole(const struct agent *agent, struct error *err) {
    bool has_names = json_array_size(json_object_get(agent->program, "names")) > 0;
    if (has_names == (json_get_text(agent->program, "system") != NULL))
        return bad(err, "program: give either names or system");
    bool has_hosts = json_array_size(json_object_get(agent->key, "hosts")) > 0;
    if (agent->key && has_hosts == (agent->info.provider != NULL))
        return bad(err, "key: give either a provider, whose key the gateway brokers, or hosts");

    for (size_t i = 0; i < json_array_size(agent->launch); i++) {
        const json_t *step = json_array_get(agent->launch, i);
        if (json_get_text(step, "refuse") && !condition_is_of_policy(json_get_text(step, "when")))
            return error_set(err, ERROR_BAD_DESCRIPTOR,
                             "launch[%zu].when: a refusal can depend only on the toggles", i);
    }
    return true;
}

static struct agent *agent_new(const char *name, json_t *descriptor) {
    struct agent *agent = memory_alloc(sizeof *agent);
    *agent = (struct agent){
        .name = text_copy(name),
        .dialect = dialect_find(json_get_text(descriptor, "dialect")),
        .descriptor = descriptor,
        .program = json_object_get(descriptor, "program"),
        .key = json_object_get(descriptor, "key"),
        .login = json_object_get(descriptor, "login"),
        .launch = json_object_get(descriptor, "launch"),
        .live = json_object_get(descriptor, "live"),
    };
    const struct provider *provider = provider_find(json_get_text(agent->key, "provider"));
    const char *variable = json_get_text(agent->key, "variable");
    agent->info = (struct agent_info){
        .name = agent->name,
        .title = json_get_text(descriptor, "title"),
        .tested_version = json_get_text(descriptor, "tested_version"),
        .provider = provider ? provider->name : NULL,
        .key_variable = provider && !variable ? provider->key_variable : variable,
        .needs_model = agent->key || agent->login,
        .has_login = agent->login != NULL,
        .login_caveat = json_get_text(agent->login, "caveat"),
    };
    return agent;
}

bool descriptor_parse(const char *name, const char *bytes, size_t size, struct agent **out,
                      struct error *err) {
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, bytes, size);
    utf8_normalize_file(&text);
    if (!utf8_is_valid(text.data, text.size))
        return bad(err, "it is in an older encoding, such as ANSI; save it as UTF-8");

    AUTO_JSON json_t *descriptor = NULL;
    if (!json_parse_object(text.data, text.size, "the descriptor", &descriptor, err)) {
        err->code = ERROR_BAD_DESCRIPTOR;
        return false;
    }
    if (!check_format(descriptor, err) || !schema_check(descriptor, agent_fields, err))
        return false;
    AUTO_AGENT struct agent *agent = agent_new(name, STEAL(descriptor));
    if (!check_whole(agent, err))
        return false;
    *out = STEAL(agent);
    return true;
}

void agent_release(struct agent **owner) {
    AUTO_FREE struct agent *agent = STEAL(*owner);
    if (agent) {
        free(agent->name);
        json_decref(agent->descriptor);
    }
}
