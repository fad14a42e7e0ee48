#include "agents/descriptor/descriptor.h"

#include "agents/descriptor/condition.h"
#include "agents/install/program.h"
#include "agents/turn/login.h"
#include "base/os/file.h"
#include "base/text.h"

const struct agent_info *agent_info(const struct agent *agent) {
    return &agent->info;
}

bool agent_check_model(const char *model, struct error *err) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  "0123456789 -_.:/@+=,()[]";
    size_t length = strspn(model, allowed);
    if (length > 0 && length <= 200 && model[length] == '\0' && !strchr("-@ ", *model))
        return true;
    return error_set(err, ERROR_BAD_REQUEST,
                     "\"%.60s\" is not a model's name, which starts with a letter or digit and "
                     "holds no quotes or line ends",
                     model);
}

const char *agent_renames_model(const struct agent *agent, const char *model) {
    return json_get_text(json_object_get(agent->descriptor, "renames"), model);
}

static bool complete_login(const struct agent *agent, const struct share *share,
                           struct error *err) {
    if (!agent->login)
        return error_set(err, ERROR_USAGE, "%s has no login to lend; leave out --login",
                         agent->name);
    if (share->key || share->base_url)
        return error_set(err, ERROR_USAGE,
                         "a login goes straight to its vendor; leave out the key and --base-url");
    return login_check(agent, err);
}

static bool complete_key(const struct agent *agent, struct share *share, struct error *err) {
    if (!agent->key)
        return error_set(err, ERROR_USAGE, "%s takes no key; share it with --login", agent->name);
    if (text_is_empty(share->key))
        return error_set(err, ERROR_USAGE, "%s needs an API key; give one with --key-file%s",
                         agent->info.title, agent->login ? ", or lend a login with --login" : "");

    const struct provider *provider = provider_find(agent->info.provider);
    if (!provider)
        return !share->base_url ||
               error_set(err, ERROR_USAGE, "%s talks only to its own vendor; leave out --base-url",
                         agent->info.title);
    share->api = provider->api;
    if (!share->base_url)
        share->base_url = text_copy(provider->base_url);
    return true;
}

static bool complete_access(const struct agent *agent, struct share *share, struct error *err) {
    share->api = API_NONE;
    if (share->login)
        return complete_login(agent, share, err);
    if (agent->info.needs_model)
        return complete_key(agent, share, err);
    if (share->key || share->base_url || share->models.count > 0)
        return error_set(err, ERROR_USAGE,
                         "%s uses no model; leave out the key, --base-url and --models",
                         agent->name);
    return true;
}

bool agent_find_program(const struct agent *agent, struct share *share, struct error *err) {
    return share->path || json_get_text(agent->program, "system") ||
           agent_find(agent, &share->path, err);
}

static bool complete_path(const struct agent *agent, struct share *share, struct error *err) {
    if (share->path) {
        AUTO_FREE char *given = share->path;
        share->path = program_full_path(given);
    }
    AUTO_LAUNCH struct launch launch = {0};
    return agent_find_program(agent, share, err) &&
           program_resolve(agent, share->path, &launch, err);
}

bool agent_complete_share(const struct agent *agent, struct share *share, struct error *err) {
    text_replace(&share->name, agent->name);
    share->kind = SHARE_AGENT;
    for (size_t i = 0; i < share->models.count; i++)
        if (!agent_check_model(share->models.items[i], err))
            return false;
    return complete_path(agent, share, err) && complete_access(agent, share, err);
}

bool agent_check_policy(const struct agent *agent, const struct policy *policy, struct error *err) {
    const struct situation situation = {.policy = policy};
    for (size_t i = 0; i < json_array_size(agent->launch); i++) {
        const json_t *step = json_array_get(agent->launch, i);
        const char *reason = json_get_text(step, "refuse");
        if (reason && condition_holds(json_get_text(step, "when"), &situation))
            return error_set(err, ERROR_POLICY, "%s", reason);
    }
    return true;
}

bool agent_equal(const struct agent *a, const struct agent *b) {
    return text_equal(a->name, b->name) && json_equal(a->descriptor, b->descriptor);
}

char *agent_program_stamp(const struct agent *agent, const struct share *share) {
    AUTO_LAUNCH struct launch launch = {0};
    struct buffer text = {0};
    struct error told_at_start;
    bool found = program_resolve(agent, share->path, &launch, &told_at_start);
    for (size_t i = 0; found && i < launch.arguments.count; i++) {
        struct file_stamp file;
        if (os_stat(launch.arguments.items[i], &file))
            buffer_format(&text, "%s %llu %llu %lld\n", launch.arguments.items[i],
                          (unsigned long long)file.inode, (unsigned long long)file.size,
                          (long long)file.mtime_ns);
    }
    return buffer_take(&text);
}

const char *agent_live_since(const struct agent *agent) {
    return json_get_text(agent->live, "since");
}

struct agent_facts agent_facts(const struct agent *agent, const struct share *share) {
    struct agent_facts facts = {0};
    if (agent->info.needs_model) {
        facts.model_unseen = share->api == API_NONE;
        facts.credentials = facts.model_unseen ? CREDENTIALS_EXPOSED : CREDENTIALS_BROKERED;
    }
    AUTO_STRINGS struct string_list obeyed = {0};
    json_get_strings(agent->descriptor, "obeys", &obeyed);
    for (enum control control = 0; control < CONTROL_COUNT; control++)
        facts.obeys[control] = string_list_has(&obeyed, control_name(control));
    facts.brings_shell = program_is_shell_script(agent, share->path);
    return facts;
}
