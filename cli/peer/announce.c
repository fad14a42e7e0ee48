#include "cli/peer/announce.h"

#include "cli/peer/finish.h"
#include "cli/peer/isolation.h"
#include "cli/peer/report.h"

static struct path_list list_kept(const struct survey *survey, bool ignored) {
    struct path_list list = {0};
    for (size_t i = 0; i < survey->kept_count; i++)
        if (survey->kept[i].ignored == ignored)
            path_list_add(&list, survey->kept[i].path, survey->kept[i].reason);
    return list;
}

static json_t *kept_to_json(const struct survey *survey, bool ignored) {
    AUTO_PATHS struct path_list kept = list_kept(survey, ignored);
    return report_json(&kept);
}

struct path_list announce_newly_held_back(const struct project *project,
                                          const struct survey *survey) {
    AUTO_JSON json_t *held = kept_to_json(survey, false);
    AUTO_FREE char *text = json_to_text(held);
    return project_is_news(project, "held-back", json_array_size(held) > 0 ? text : "")
               ? list_kept(survey, false)
               : (struct path_list){0};
}

static void report_unmatched(const struct survey *survey) {
    for (size_t i = 0; i < survey->unmatched_includes.count; i++)
        output_warning("--include %s matches nothing; give a path from the project's folder",
                       survey->unmatched_includes.items[i]);
}

bool announce_listing(const struct invocation *call, const struct project *project,
                      const struct string_list *includes, struct error *err) {
    AUTO_SURVEY struct survey survey = {0};
    if (!survey_project(project, includes, &(struct mirror){0}, &survey, err))
        return false;
    const struct listing *to_send = &survey.to_send;
    report_unmatched(&survey);
    if (finish_wants_json(call)) {
        json_t *files = json_array();
        for (size_t i = 0; i < to_send->count; i++)
            json_object_set_new(report_add(files, to_send->files[i].path), "bytes",
                                json_integer((json_int_t)to_send->files[i].stamp.size));
        AUTO_JSON json_t *report = json_pack(
            "{so sI so so}", "files", files, "bytes", (json_int_t)survey.bytes, "held_back",
            kept_to_json(&survey, false), "ignored", kept_to_json(&survey, true));
        return finish_json(call, report, true, err);
    }
    AUTO_PATHS struct path_list files = {0};
    AUTO_PATHS struct path_list held = list_kept(&survey, false);
    AUTO_PATHS struct path_list ignored = list_kept(&survey, true);
    for (size_t i = 0; i < to_send->count; i++)
        path_list_add(&files, to_send->files[i].path, NULL);
    report_list(stdout, STYLE_BOLD, "Would send:", &files);
    report_list(stdout, STYLE_BOLD, "Ignored:", &ignored);
    report_list(stdout, STYLE_WARN, HELD_BACK_TITLE, &held);
    output_line("%s, %s in all. Nothing was sent.", counted(survey.files, "file").text,
                amount_show((int64_t)survey.bytes, UNIT_BYTES).text);
    return true;
}

bool announce_check_isolation(const struct invocation *call, const struct share_info *agent,
                              const char *host, struct error *err) {
    return !invocation_has(call, "require-kernel") || isolation_is_kernel(&agent->isolation) ||
           error_set(err, ERROR_NO_JAIL,
                     "isolation on %s is soft, with no kernel jail, so nothing was sent; ask "
                     "its owner to run `guestroom doctor`, or leave out --require-kernel",
                     host);
}

static bool announce_agent(const struct invocation *call, const struct share_info *agent,
                           const char *host, struct error *err) {
    if (!announce_check_isolation(call, agent, host, err))
        return false;
    if (!finish_wants_json(call)) {
        AUTO_FREE char *phrase = isolation_phrase(&agent->isolation);
        output_print(stderr, STYLE_BOLD, "%s on %s", agent->name, host);
        output_print(stderr, STYLE_DIM, ": %s", phrase);
        output_print(stderr, STYLE_PLAIN, "\n");
    }
    isolation_warn_if_soft(&agent->isolation, host);
    return true;
}

bool announce_run(const struct invocation *call, const struct client_run *client_run,
                  const struct string_list *agents, struct error *err) {
    const struct share_info *last = NULL;
    for (size_t i = 0; i < agents->count; i++) {
        const struct share_info *agent = NULL;
        if (!client_run_find_agent(client_run, agents->items[i], &agent, err) ||
            (agent != last && !announce_agent(call, agent, client_run->remote.host.name, err)))
            return false;
        last = agent;
    }
    if (!finish_wants_json(call)) {
        AUTO_PATHS struct path_list held =
            announce_newly_held_back(client_run->remote.project, &client_run->survey);
        report_list(stderr, STYLE_WARN, HELD_BACK_TITLE, &held);
    }
    report_unmatched(&client_run->survey);
    return true;
}

void announce_add_to_result(const struct client_run *client_run, json_t *outputs) {
    const struct sync *sent = &client_run->upload;
    json_t *result = client_run->result.json;
    json_object_set_new(result, "held_back", kept_to_json(&client_run->survey, false));
    json_object_set_new(result, "sent",
                        json_pack("{sI sI sI}", "files", (json_int_t)sent->files, "deleted",
                                  (json_int_t)sent->deleted, "bytes", (json_int_t)sent->bytes));
    if (outputs)
        json_object_set(result, "outputs", outputs);
}
