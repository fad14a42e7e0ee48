#include "client/remote/host_info.h"

#include "base/memory.h"
#include "base/text.h"
#include "transfer/workspace/project_limits.h"

static struct share_infos read_shares(const json_t *list, struct isolation_info host_isolation) {
    struct share_infos shares = {.count = json_array_size(list)};
    shares.items = memory_resize(NULL, shares.count + 1, sizeof *shares.items);
    for (size_t i = 0; i < shares.count; i++) {
        const json_t *share = json_array_get(list, i);
        const json_t *own = json_object_get(share, "isolation");
        shares.items[i] = (struct share_info){
            .name = json_get_text(share, "name"),
            .api = json_get_text(share, "api"),
            .takes = json_object_get(share, "takes"),
            .refused = refusal_read(json_object_get(share, "refused")),
            .isolation = json_is_object(own) ? isolation_info_read(own) : host_isolation};
        json_get_strings(share, "models", &shares.items[i].models);
    }
    return shares;
}

static int64_t read_quota(const json_t *left) {
    return json_is_integer(left) ? LARGER(json_integer_value(left), 0) : NO_QUOTA;
}

static bool fetch(struct connection *connection, const char *path, struct host_info *out,
                  struct error *err) {
    const struct call call = {.method = "GET", .path = path};
    json_t *json = NULL;
    if (!connection_call_json(connection, &call, &json, err))
        return false;
    const json_t *limits = json_object_get(json, "limits");
    struct isolation_info isolation = isolation_info_read(json_object_get(json, "isolation"));
    *out = (struct host_info){
        .json = json,
        .sharing = json_get_flag(json, "sharing"),
        .agents = read_shares(json_object_get(json, "agents"), isolation),
        .providers = read_shares(json_object_get(json, "providers"), isolation),
        .isolation = isolation,
        .tokens_left = read_quota(json_object_get(limits, "tokens_left")),
        .runs_left = read_quota(json_object_get(limits, "runs_left")),
        .resets_in_seconds = json_get_integer(limits, "resets_in_seconds"),
        .budget_warning = json_get_text(json_object_get(json, "budgets"), "warning"),
        .is_local = connection_is_local(connection, json_get_integer(json, "caller_port"))};
    limits_add_layer(&out->limits, limits);
    connection_learn(connection, json_object_get(json, "urls"),
                     host_info_has(out, "resume") && !out->is_local);
    return true;
}

bool host_info_fetch(struct connection *connection, struct host_info *out, struct error *err) {
    return fetch(connection, "/v1/host", out, err);
}

/* An older host ignores the query. */
bool host_info_fetch_for_run(struct connection *connection, const char *model,
                             struct host_info *out, struct error *err) {
    AUTO_BUFFER struct buffer path = {0};
    buffer_add_text(&path, "/v1/host?model=");
    for (const char *c = model ? model : ""; *c; c++)
        buffer_format(&path, "%%%02X", (unsigned char)*c);
    return fetch(connection, path.data, out, err);
}

bool host_info_fetch_once(const struct host *host, struct host_info *out, struct error *err) {
    AUTO_CONNECTION struct connection *connection = connection_new(host);
    return host_info_fetch(connection, out, err);
}

static void free_shares(const struct share_infos *shares) {
    for (size_t i = 0; i < shares->count; i++)
        string_list_free(&shares->items[i].models);
    free(shares->items);
}

void host_info_free(struct host_info *info) {
    free_shares(&info->agents);
    free_shares(&info->providers);
    json_decref(info->json);
}

bool host_info_has(const struct host_info *info, const char *feature) {
    const json_t *features = json_object_get(info->json, "features");
    for (size_t i = 0; i < json_array_size(features); i++)
        if (text_equal(json_string_value(json_array_get(features, i)), feature))
            return true;
    return false;
}

static const struct share_info *named(const struct share_infos *shares, const char *name) {
    for (size_t i = 0; i < shares->count; i++)
        if (text_equal_loosely(shares->items[i].name, name))
            return &shares->items[i];
    return NULL;
}

bool host_info_find(const struct host_info *info, const char *host_name,
                    const struct share_infos *shared, const char *name,
                    const struct share_info **out, struct error *err) {
    bool wants_agent = shared == &info->agents;
    if ((*out = named(shared, name)))
        return true;
    if (!info->sharing)
        return error_set(err, ERROR_SHARING_OFF, "%s has sharing turned off; ask its owner",
                         host_name);
    if (named(wants_agent ? &info->providers : &info->agents, name))
        return error_set(err, ERROR_NOT_SHARED, "%s is %s; use: guestroom %s %s %s", name,
                         wants_agent ? "a provider, not an agent" : "an agent, not a provider",
                         wants_agent ? "with" : "run", name, wants_agent ? "-- COMMAND" : "PROMPT");

    AUTO_STRINGS struct string_list names = {0};
    for (size_t i = 0; i < shared->count; i++)
        if (shared->items[i].name)
            string_list_add(&names, shared->items[i].name);
    AUTO_FREE char *listed = string_list_join(&names, ", ");
    return error_set(err, ERROR_NOT_SHARED, "%s does not share %s; its %s: %s", host_name, name,
                     wants_agent ? "agents" : "providers", names.count > 0 ? listed : "none");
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

/* Those of the sorted files that are to be sent, which on a first turn is all of them. */
static uint64_t count_folders(const struct listing *files) {
    uint64_t count = 0;
    const char *previous = "";
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->files[i].path;
        size_t common = 0;
        while (path[common] && path[common] == previous[common])
            common++;
        for (const char *slash = path + common; (slash = strchr(slash, '/')); slash++)
            count++;
        previous = path;
    }
    return count;
}

static bool check_depth(const struct limits *limits, const char *host_name,
                        const struct listing *files, struct error *err) {
    for (size_t i = 0; i < files->count; i++)
        if (!project_limits_check_depth(limits, files->files[i].path, err))
            return error_prefix(err, "nothing was sent to %s", host_name);
    return true;
}

static bool check_size(int64_t limit, const char *host_name, const struct survey *survey,
                       enum unit unit, struct error *err) {
    uint64_t folders = unit == UNIT_BYTES ? 0 : count_folders(&survey->to_send);
    uint64_t size = unit == UNIT_BYTES ? survey->bytes : survey->files + folders;
    if (!limit_exceeded(limit, size))
        return true;
    AUTO_FREE char *most = heaviest(&survey->to_send, unit);
    return error_set(
        err, ERROR_TOO_LARGE,
        "the project has %s%s, and the limit on %s is %s; name what the agent does not "
        "need in .guestroomignore%s%s",
        amount_show((int64_t)size, unit).text,
        unit == UNIT_BYTES ? ""
        : folders > 0      ? " files and folders"
                           : " files",
        host_name, amount_show(limit, unit).text, *most ? ". The largest is " : "", most);
}

bool host_info_check_limits(const struct host_info *info, const char *host_name, const char *prompt,
                            const struct survey *survey, struct error *err) {
    int64_t prompt_limit = info->limits.prompt_bytes;
    if (info->runs_left == 0)
        return error_set(err, ERROR_QUOTA,
                         "you have used today's quota of runs on %s; `guestroom models` says when "
                         "it starts over",
                         host_name);
    if (limit_exceeded(prompt_limit, strlen(prompt)))
        return error_set(err, ERROR_TOO_LARGE,
                         "the prompt is over the limit of %s on %s; put the rest in a file of the "
                         "project",
                         amount_show(prompt_limit, UNIT_BYTES).text, host_name);
    return check_size(info->limits.unpacked_bytes, host_name, survey, UNIT_BYTES, err) &&
           check_size(info->limits.entries, host_name, survey, UNIT_COUNT, err) &&
           check_depth(&info->limits, host_name, &survey->to_send, err);
}
