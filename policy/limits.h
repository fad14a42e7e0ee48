/* policy/limits.h: the sizes and quotas that a host sets. 0 means no limit, but in
 * runs_waiting. */
#pragma once

#include "base/json.h"
#include "base/units.h"

struct limits {
    int64_t upload_bytes;
    int64_t unpacked_bytes;
    int64_t entries;
    int64_t depth;
    int64_t prompt_bytes;
    int64_t runs_at_once;
    int64_t runs_waiting;
    int64_t disk_bytes;
    int64_t keep_seconds;
    int64_t tokens_per_day;
    int64_t runs_per_day;
    /* In nanodollars. */
    int64_t dollars_per_day;
    int64_t dollars_per_month;
    int64_t host_dollars_per_day;
    int64_t host_dollars_per_month;
    int64_t calls_per_run;
    int64_t memory_bytes;
    int64_t processes;
    int64_t output_bytes;
    int64_t idle_seconds;
};

struct limit_field {
    /* As in JSON. The flag is the same with dashes. */
    const char *name;
    enum unit unit;
    /* Whether one peer can be given another value. */
    bool per_peer;
    int64_t standard;
    const char *meaning;
    size_t offset;
};

enum { LIMIT_COUNT = sizeof(struct limits) / sizeof(int64_t) };
extern const struct limit_field limit_fields[LIMIT_COUNT];

static inline bool limit_exceeded(int64_t limit, uint64_t amount) {
    return limit > 0 && amount > (uint64_t)limit;
}

struct limits limits_default(void);
int64_t limits_get(const struct limits *limits, const struct limit_field *field);
/* No limit is null. */
json_t *limits_to_json(const struct limits *limits);

/* Layers work as a policy's do: a JSON object with some of the fields. In `change` a value is a
 * number, text such as "2GB", or null to take the field out of the layer. */
MUST_CHECK bool limits_layer_change(json_t *layer, const json_t *change, bool for_peer,
                                    struct error *err);
void limits_add_layer(struct limits *limits, const json_t *layer);
