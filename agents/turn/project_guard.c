#include "agents/turn/project_guard.h"

#include "agents/descriptor/descriptor.h"

static void tell_of_hidden(const struct hooks *hooks, struct transcript *transcript) {
    AUTO_STRINGS struct string_list gone = {0};
    for (size_t i = 0; i < hooks->hidden.count; i++) {
        const char *path = hooks->hidden.items[i];
        if (json_object_get(hooks->copies, path))
            transcript_notice(transcript,
                              "The shell is off, so the agent gets only the deny rules and other "
                              "harmless settings of %s, and no hooks or servers from it.",
                              path);
        else
            string_list_add(&gone, path);
    }
    AUTO_FREE char *names = string_list_join(&gone, ", ");
    if (gone.count > 0)
        transcript_notice(transcript,
                          "The shell is off, so the agent runs without these files of the project, "
                          "which can start commands: %s.",
                          names);
}

static bool hide_hooks(const struct agent *agent, struct hooks *hooks,
                       struct transcript *transcript, struct error *err) {
    const json_t *descriptor = agent->descriptor;
    AUTO_STRINGS struct string_list paths = {0};
    AUTO_STRINGS struct string_list reduced = {0};
    AUTO_STRINGS struct string_list harmless = {0};
    string_list_add(&paths, ".git/config");
    json_get_strings(descriptor, "hooks", &paths);
    json_get_strings(json_object_get(descriptor, "harmless"), "files", &reduced);
    json_get_strings(json_object_get(descriptor, "harmless"), "parts", &harmless);
    for (size_t i = 0; i < paths.count; i++)
        if (!hooks_hide(hooks, paths.items[i], err))
            return false;
    for (size_t i = 0; i < reduced.count; i++)
        if (!hooks_keep_parts(hooks, reduced.items[i], &harmless, err))
            return false;
    tell_of_hidden(hooks, transcript);
    return true;
}

static bool overrule_settings(const struct agent *agent, struct hooks *hooks,
                              struct transcript *transcript, struct error *err) {
    const json_t *overruled = json_object_get(agent->descriptor, "overruled");
    AUTO_STRINGS struct string_list files = {0};
    AUTO_STRINGS struct string_list parts = {0};
    json_get_strings(overruled, "files", &files);
    json_get_strings(overruled, "parts", &parts);
    AUTO_FREE char *names = string_list_join(&parts, ", ");
    for (size_t i = 0; i < files.count; i++) {
        size_t hidden = hooks->hidden.count;
        if (string_list_has(&hooks->hidden, files.items[i]))
            continue;
        if (!hooks_drop_parts(hooks, files.items[i], &parts, err))
            return false;
        if (hooks->hidden.count > hidden)
            transcript_notice(transcript, "The agent gets %s without what the host decides: %s.",
                              files.items[i], names);
    }
    return true;
}

bool project_guard(const struct agent *agent, const struct policy *policy, struct hooks *hooks,
                   struct transcript *transcript, struct error *err) {
    return (policy->on[CONTROL_SHELL] || hide_hooks(agent, hooks, transcript, err)) &&
           overrule_settings(agent, hooks, transcript, err);
}
