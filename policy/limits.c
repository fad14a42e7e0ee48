#include "policy/limits.h"

#include "base/text.h"

#define FIELD(name, unit, standard, per_peer, meaning)                                             \
    { #name, unit, per_peer, standard, meaning, offsetof(struct limits, name) }

const struct limit_field limit_fields[LIMIT_COUNT] = {
    FIELD(dollars_per_day, UNIT_DOLLARS, 0, true, "what each peer may spend in a UTC day"),
    FIELD(dollars_per_month, UNIT_DOLLARS, 0, true, "what each peer may spend in a UTC month"),
    FIELD(host_dollars_per_day, UNIT_DOLLARS, 0, false, "what all together may spend in a day"),
    FIELD(host_dollars_per_month, UNIT_DOLLARS, 0, false, "what all together may spend in a month"),
    FIELD(tokens_per_day, UNIT_COUNT, 0, true, "tokens that each peer may use in a UTC day"),
    FIELD(runs_per_day, UNIT_COUNT, 0, true, "runs that each peer may start in a UTC day"),
    FIELD(runs_at_once, UNIT_COUNT, 4, true, "runs at the same time; more wait their turn"),
    FIELD(runs_waiting, UNIT_COUNT, 64, false, "runs that may wait; with 0, none does"),
    FIELD(calls_per_run, UNIT_COUNT, 300, true, "model calls in one run"),
    FIELD(upload_bytes, UNIT_BYTES, GB, true, "size of one upload"),
    FIELD(unpacked_bytes, UNIT_BYTES, 2 * GB, true, "size of a project, unpacked"),
    FIELD(entries, UNIT_COUNT, 250000, true, "files, links and folders in a project"),
    FIELD(depth, UNIT_COUNT, 128, true, "levels of folders in a project"),
    FIELD(prompt_bytes, UNIT_BYTES, MB, true, "size of a prompt"),
    FIELD(output_bytes, UNIT_BYTES, 100 * MB, true, "what an agent may print in one run"),
    FIELD(memory_bytes, UNIT_BYTES, 4 * GB, true, "memory of one run"),
    FIELD(processes, UNIT_COUNT, 1024, true, "processes and threads of one run"),
    FIELD(disk_bytes, UNIT_BYTES, 20 * GB, false, "all workspaces and results together"),
    FIELD(keep_seconds, UNIT_SECONDS, 86400, false, "how long results and idle workspaces stay"),
    FIELD(idle_seconds, UNIT_SECONDS, 60, false, "how long a connection may stall"),
};

static int64_t *value_of(struct limits *limits, const struct limit_field *field) {
    return (int64_t *)((char *)limits + field->offset);
}

struct limits limits_default(void) {
    struct limits limits = {0};
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        *value_of(&limits, &limit_fields[i]) = limit_fields[i].standard;
    return limits;
}

int64_t limits_get(const struct limits *limits, const struct limit_field *field) {
    return *(const int64_t *)((const char *)limits + field->offset);
}

static json_t *value_to_json(const struct limit_field *field, int64_t value) {
    return field->unit == UNIT_DOLLARS ? json_dollars(value) : json_integer(value);
}

json_t *limits_to_json(const struct limits *limits) {
    json_t *json = json_object();
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        int64_t value = limits_get(limits, &limit_fields[i]);
        json_object_set_new(json, limit_fields[i].name,
                            value ? value_to_json(&limit_fields[i], value) : json_null());
    }
    return json;
}

static const struct limit_field *find_field(const char *name) {
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (text_equal_loosely(name, limit_fields[i].name))
            return &limit_fields[i];
    return NULL;
}

/* Whoever types 0 may mean "nothing at all", and must not get "no limit" for it. */
static bool read_limit(const struct limit_field *field, const json_t *value, int64_t *out,
                       struct error *err) {
    const char *typed = json_string_value(value);
    if (!json_read_amount(value, field->unit, out, err))
        return false;
    if (field->offset == offsetof(struct limits, runs_waiting))
        return !text_equal_loosely(typed, "unlimited") ||
               error_set(err, ERROR_USAGE, "it can't be unlimited; give a number");
    return *out > 0 || (typed && !strchr(typed, '0')) ||
           error_set(err, ERROR_USAGE,
                     "0 could mean nothing or no limit; say `unlimited` to lift it, or revoke a "
                     "peer to shut it out");
}

bool limits_layer_change(json_t *layer, const json_t *change, bool for_peer, struct error *err) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)change, name, value) {
        const struct limit_field *field = find_field(name);
        int64_t amount = 0;
        if (!field)
            return error_set(err, ERROR_USAGE, "there is no limit called \"%s\"", name);
        if (for_peer && !field->per_peer)
            return error_set(err, ERROR_USAGE, "%s holds for the whole host, not for one peer",
                             field->name);
        if (json_is_null(value))
            json_object_del(layer, field->name);
        else if (read_limit(field, value, &amount, err))
            json_object_set_new(layer, field->name, value_to_json(field, amount));
        else
            return error_prefix(err, "%s", field->name);
    }
    return true;
}

void limits_add_layer(struct limits *limits, const json_t *layer) {
    for (const struct limit_field *field = limit_fields; field < limit_fields + LIMIT_COUNT;
         field++)
        if (json_object_get(layer, field->name))
            *value_of(limits, field) = field->unit == UNIT_DOLLARS
                                           ? json_get_dollars(layer, field->name)
                                           : json_get_integer(layer, field->name);
}
