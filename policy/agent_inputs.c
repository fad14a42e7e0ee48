#include "policy/agent_inputs.h"

static bool check_effort(const char *agent, const json_t *takes, const char *effort,
                         struct error *err) {
    AUTO_STRINGS struct string_list levels = {0};
    json_get_strings(takes, "efforts", &levels);
    if (levels.count == 0)
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s has no setting for effort; leave it out, or use another agent", agent);
    AUTO_FREE char *listed = string_list_join(&levels, ", ");
    return string_list_has(&levels, effort) ||
           error_set(err, ERROR_BAD_REQUEST, "%s has no effort \"%.100s\"; choose one of %s", agent,
                     effort, listed);
}

bool inputs_check(const char *agent, const json_t *takes, struct inputs_wanted wanted,
                  struct error *err) {
    if (wanted.attachments && !json_get_flag(takes, "attachments"))
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s takes no attachments; put the file in the project, or use another "
                         "agent",
                         agent);
    if (wanted.image && !json_get_flag(takes, "images"))
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s can't be shown an image, and %.200s is one; leave it out, or use "
                         "another agent",
                         agent, wanted.image);
    if (wanted.verbose && !json_get_flag(takes, "verbose"))
        return error_set(err, ERROR_BAD_REQUEST,
                         "%s does not report its tools' output; leave out verbose, or use another "
                         "agent",
                         agent);
    return !wanted.effort || check_effort(agent, takes, wanted.effort, err);
}
