#include "client/remote/host_info.h"

#include "base/text.h"
#include "policy/limits.h"

static const json_t *named(const json_t *list, const char *name) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal_loosely(json_get_text(json_array_get(list, i), "name"), name))
            return json_array_get(list, i);
    return NULL;
}

bool host_info_find(const json_t *host_info, const char *host_name, const char *list,
                    const char *name, const json_t **out, struct error *err) {
    const json_t *shared = json_object_get(host_info, list);
    bool wants_agent = text_equal(list, "agents");
    if ((*out = named(shared, name)))
        return true;
    if (!json_get_flag(host_info, "sharing"))
        return error_set(err, ERROR_SHARING_OFF, "%s has sharing turned off; ask its owner",
                         host_name);
    if (named(json_object_get(host_info, wants_agent ? "providers" : "agents"), name))
        return error_set(err, ERROR_NOT_SHARED, "%s is %s; use: guestroom %s %s %s", name,
                         wants_agent ? "a provider, not an agent" : "an agent, not a provider",
                         wants_agent ? "with" : "run", name, wants_agent ? "-- COMMAND" : "PROMPT");

    AUTO_STRINGS struct string_list names = {0};
    for (size_t i = 0; i < json_array_size(shared); i++)
        if (json_get_text(json_array_get(shared, i), "name"))
            string_list_add(&names, json_get_text(json_array_get(shared, i), "name"));
    AUTO_FREE char *listed = string_list_join(&names, ", ");
    return error_set(err, ERROR_NOT_SHARED, "%s does not share %s; its %s: %s", host_name, name,
                     list, names.count > 0 ? listed : "none");
}

/* Names the file or folder at the top of the project that weighs most, in bytes or in files. */
static char *heaviest(const struct listing *files, enum unit unit) {
    const char *best = "";
    uint64_t best_weight = 0;
    for (size_t first = 0, next = 0; first < files->count; first = next) {
        const char *path = files->files[first].path;
        size_t length = strcspn(path, "/") + 1;
        uint64_t weight = 0;
        for (; next < files->count && strncmp(files->files[next].path, path, length) == 0; next++)
            weight += unit == UNIT_BYTES ? files->files[next].stamp.size : 1;
        if (weight > best_weight) {
            best = path;
            best_weight = weight;
        }
    }
    return text_copy_part(best, strcspn(best, "/"));
}

static bool check_size(const json_t *limits, const char *host_name, const struct survey *survey,
                       enum unit unit, struct error *err) {
    int64_t limit = json_get_integer(limits, unit == UNIT_BYTES ? "unpacked_bytes" : "entries");
    uint64_t size = unit == UNIT_BYTES ? survey->bytes : survey->files;
    if (!limit_exceeded(limit, size))
        return true;
    AUTO_FREE char *most = heaviest(&survey->to_send, unit);
    return error_set(
        err, ERROR_TOO_LARGE,
        "the project has %s%s, and the limit on %s is %s; name what the agent does not "
        "need in .guestroomignore%s%s",
        amount_show((int64_t)size, unit).text, unit == UNIT_BYTES ? "" : " files", host_name,
        amount_show(limit, unit).text, *most ? ". The largest is " : "", most);
}

bool host_info_check_limits(const json_t *host_info, const char *host_name, const char *prompt,
                            const struct survey *survey, struct error *err) {
    const json_t *limits = json_object_get(host_info, "limits");
    const json_t *runs_left = json_object_get(limits, "runs_left");
    int64_t prompt_limit = json_get_integer(limits, "prompt_bytes");
    if (json_is_integer(runs_left) && json_integer_value(runs_left) <= 0)
        return error_set(err, ERROR_QUOTA,
                         "you have used today's quota of runs on %s; `guestroom models` says when "
                         "it starts over",
                         host_name);
    if (limit_exceeded(prompt_limit, strlen(prompt)))
        return error_set(err, ERROR_TOO_LARGE,
                         "the prompt is over the limit of %s on %s; put the rest in a file of the "
                         "project",
                         amount_show(prompt_limit, UNIT_BYTES).text, host_name);
    return check_size(limits, host_name, survey, UNIT_BYTES, err) &&
           check_size(limits, host_name, survey, UNIT_COUNT, err);
}
