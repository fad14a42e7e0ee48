/* gateway/model/usage_meter.h: reads what a call used, and which model, from its reply as that
 * passes by. It takes every dialect, streamed or not, of any size, and keeps only the counts. */
#pragma once

#include "base/stream.h"
#include "gateway/model/usage_counts.h"

enum { METER_NAME_SIZE = 128, METER_DEPTH = 10 };

/* One pass of a model over the call: the answer, an advisor's, a fallback's or a compaction. */
struct model_pass {
    /* Empty if the reply names none. */
    char model[METER_NAME_SIZE];
    struct usage usage;
};

/* Zeroed at the start of a reply. */
struct usage_meter {
    /* The reply holds an error, though it may have begun well. */
    bool failed;
    /* After usage_meter_finish, there is at least one. */
    struct model_pass *passes;
    size_t pass_count;

    char model[METER_NAME_SIZE];
    struct usage_counts counts;
    /* Of the entry of "iterations" that is being read, and whether any repeats `counts`. */
    struct usage_counts pass_counts;
    char pass_model[METER_NAME_SIZE];
    bool passes_are_old;
    bool passes_hold_answer;
    /* Of the model's own text, since the last report of its output. */
    int64_t unreported_bytes;
    bool text_follows_report;
    bool has_deltas;
    /* Searches that the reply lists without counting them, and those announced while it streamed.
     */
    int64_t listed_searches;
    int64_t announced_searches;
    /* Of the event that is being read. */
    int64_t event_searches;
    bool event_reports;
    bool event_reports_output;

    /* The start of the last string, and the name whose value is being read. */
    char string[METER_NAME_SIZE];
    size_t string_size;
    char name[40];
    int64_t number;
    bool in_string;
    bool escaped;
    /* The objects and arrays that are open. Those deeper than METER_DEPTH are only counted. */
    struct meter_level {
        unsigned char scope;
        bool is_object;
    } levels[METER_DEPTH];
    size_t depth;
};

enum reply_end {
    REPLY_WHOLE,
    /* By the provider or the network. */
    REPLY_BROKEN,
    /* By the caller, so the provider was at work. */
    REPLY_ABANDONED,
};

void usage_meter_add(struct usage_meter *meter, struct span bytes);
/* Completes `passes`, once. What the reply did not report is estimated, unless it failed before
 * any output. */
void usage_meter_finish(struct usage_meter *meter, int64_t likely_input, enum reply_end end);
void usage_meter_free(struct usage_meter *meter);
