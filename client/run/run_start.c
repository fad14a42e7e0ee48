#include "client/run/run_start.h"

#include "base/encoding.h"
#include "base/os/system.h"
#include "base/text.h"
#include "client/run/context.h"
#include "client/run/follow.h"
#include "client/run/pending_run.h"
#include "client/run/run_files.h"
#include "client/run/setup_inputs.h"

static void add_setup(const struct client_run *client_run, json_t *request) {
    const struct client_run_options *options = &client_run->options;
    if (json_object_size(options->env) > 0)
        json_object_set(request, "env", options->env);
    if (host_info_has(&client_run->host_info, "keep_home"))
        json_object_set_new(request, "keep_home", json_true());
    if (!options->setup || !host_info_has(&client_run->host_info, "setup"))
        return;
    json_object_set_new(request, "setup", json_string(options->setup));
    json_object_set_new(request, "setup_inputs",
                        setup_inputs_list(&client_run->slot.mirror, options->setup));
}

/* From here on, the mirror is as the run will find the workspace. */
static void add_workspace(struct client_run *client_run, json_t *request) {
    struct mirror *mirror = &client_run->slot.mirror;
    const struct buffer *delta = &client_run->upload.delta;
    json_object_set_new(request, "workspace", json_string(mirror->workspace));
    json_object_set_new(request, "workspace_version", json_integer(mirror->version));
    if (delta->size > 0) {
        AUTO_FREE char *encoded = base64_encode(delta->data, delta->size);
        json_object_set_new(request, "delta", json_string(encoded));
        mirror_settle(mirror, true);
    }
    text_replace(&client_run->run->workspace, mirror->workspace);
    client_run->run->from_version = mirror->version;
}

/* Otherwise, the turn that last used the slot is one that the host has lost. */
static bool was_taken_over(const struct history *history, const struct run_record *last) {
    const struct run_record *run = history->latest;
    while (run && run != last && !text_equal(run->slot, last->slot))
        run = run->earlier;
    return run != last;
}

/* NULL if this is the workspace as the conversation's last turn left it, or there was no turn. */
static char *why_rebuilt(const struct client_run *client_run) {
    const struct run_record *last = client_run->run->conversation->last;
    const char *host = client_run->remote.host.name;
    if (!last)
        return NULL;
    if (!text_equal(last->host_url, client_run->remote.host.url))
        return text_format("the conversation moves to %s", host);
    if (!last->holds_slot || !text_equal(last->slot, client_run->slot.name))
        return was_taken_over(&client_run->remote.project->history, last)
                   ? text_format("a later run took over the conversation's workspace on %s", host)
                   : text_format("the conversation's workspace on %s is gone", host);
    if (!text_equal(last->workspace, client_run->slot.mirror.workspace))
        return text_format("the conversation has expired on %s", host);
    return client_run->was_changed
               ? text_format("the conversation's workspace has changed on %s", host)
               : NULL;
}

bool run_start_and_follow(struct client_run *client_run, struct error *err) {
    const struct client_run_options *options = &client_run->options;
    struct remote *remote = &client_run->remote;
    struct run_record *run = client_run->run;
    const struct run_record *last = run->conversation->last;
    if (os_interrupt_count() > 0)
        return error_set(err, ERROR_CANCELLED, "interrupted");
    AUTO_FREE char *why = why_rebuilt(client_run);
    bool is_home = last && !why;
    text_replace(&run->agent, client_run->agent->name);
    text_replace(&run->host_url, remote->host.url);
    text_replace(&run->slot, client_run->slot.name);
    run->has_context = is_home && last->has_context;
    bool continues = run->has_context || (is_home && agent_is_shell(run->agent));

    AUTO_FREE char *preface = context_preface(run);
    AUTO_FREE char *prompt = context_prompt(preface, options->prompt);
    AUTO_JSON json_t *kept = run_files_request(options->prompt, preface);
    AUTO_JSON json_t *request =
        json_pack("{ss so sb ss* sO* so*}", "agent", run->agent, "prompt", json_text(prompt),
                  "continue", continues, "model", options->model, "policy", options->policy,
                  "check", options->check ? json_text(options->check) : NULL);
    add_workspace(client_run, request);
    add_setup(client_run, request);
    run_inputs_add_to_request(options->inputs, request);
    if (host_info_has(&client_run->host_info, "ignore_rules"))
        json_object_set(request, "ignore_rules", client_run->survey.ignore_rules);
    if (options->live && host_info_has(&client_run->host_info, "live"))
        json_object_set_new(request, "live", json_true());
    if (options->questions && host_info_has(&client_run->host_info, "questions"))
        json_object_set_new(request, "questions", json_true());
    struct run_start start = {.request = request, .detaches = options->detaches};
    return git_turn_send(&client_run->git, &client_run->upload, run, is_home, request, err) &&
           (continues || context_rebuild(remote, &client_run->host_info, run, why, request, err)) &&
           pending_run_save(remote->project, run, kept, &start.pending, err) &&
           follow_run(remote, &start, run, &client_run->result, err);
}
