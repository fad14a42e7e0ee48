#include "gateway/model/usage_meter.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/model/call_size.h"
#include "gateway/patterns.h"

enum { MOST_TOKENS = 1000 * 1000 * 1000, MOST_PASSES = 64 };

/* Where in a reply a value stands. The items of an array have the array's scope. */
enum scope {
    /* A whole reply, or one event of a stream. */
    IN_EVENT,
    /* The reply within an event. */
    IN_REPLY,
    IN_CHOICE,
    IN_OUTPUT,
    IN_ACTION,
    IN_GROUNDING,
    IN_QUERIES,
    IN_DELTA,
    IN_ERROR,
    IN_USAGE,
    IN_USAGE_DETAIL,
    IN_PASS,
    IN_PASS_DETAIL,
    /* The model may have written it, so nothing in it is a count. */
    IN_OTHER,
};

static const struct {
    const char *name;
    enum scope outer;
    enum scope inner;
} scopes[] = {
    {"delta", IN_EVENT, IN_DELTA},
    {"choices", IN_EVENT, IN_CHOICE},
    {"candidates", IN_EVENT, IN_CHOICE},
    {"message", IN_EVENT, IN_REPLY},
    {"response", IN_EVENT, IN_REPLY},
    {"x_groq", IN_EVENT, IN_REPLY},
    {"output", IN_EVENT, IN_OUTPUT},
    {"error", IN_EVENT, IN_ERROR},
    {"usage", IN_EVENT, IN_USAGE},
    {"usageMetadata", IN_EVENT, IN_USAGE},
    {"output", IN_REPLY, IN_OUTPUT},
    {"error", IN_REPLY, IN_ERROR},
    {"usage", IN_REPLY, IN_USAGE},
    {"usageMetadata", IN_REPLY, IN_USAGE},
    {"delta", IN_CHOICE, IN_DELTA},
    {"error", IN_CHOICE, IN_ERROR},
    {"usage", IN_CHOICE, IN_USAGE},
    {"groundingMetadata", IN_CHOICE, IN_GROUNDING},
    {"webSearchQueries", IN_GROUNDING, IN_QUERIES},
    {"action", IN_OUTPUT, IN_ACTION},
    {"iterations", IN_USAGE, IN_PASS},
};

static const char *const text_names[] = {
    "text",      "content",           "delta", "arguments", "partial_json", "thinking",
    "reasoning", "reasoning_content", NULL,
};

static struct meter_level level_of(const struct usage_meter *meter) {
    if (meter->depth > METER_DEPTH)
        return (struct meter_level){IN_OTHER, true};
    return meter->depth > 0 ? meter->levels[meter->depth - 1]
                            : (struct meter_level){IN_EVENT, false};
}

static enum scope scope_within(enum scope outer, const char *name) {
    for (size_t i = 0; i < COUNT_OF(scopes); i++)
        if (scopes[i].outer == outer && text_equal(scopes[i].name, name))
            return scopes[i].inner;
    switch (outer) {
    case IN_USAGE:
    case IN_USAGE_DETAIL:
        return IN_USAGE_DETAIL;
    case IN_PASS:
        return IN_PASS_DETAIL;
    default:
        return outer == IN_DELTA ? IN_DELTA : IN_OTHER;
    }
}

static bool is_field(const struct usage_meter *meter, const char *name, const char *value) {
    return text_equal(meter->name, name) && text_equal(meter->string, value);
}

/* The name is stored and shown, so an odd one gives way to the one that was asked for. */
static void note_model(const struct usage_meter *meter, char model[METER_NAME_SIZE]) {
    if ((!text_equal(meter->name, "model") && !text_equal(meter->name, "modelVersion")) ||
        meter->string_size == 0 || meter->string_size >= METER_NAME_SIZE)
        return;
    for (size_t i = 0; i < meter->string_size; i++)
        if ((unsigned char)meter->string[i] < ' ' || (unsigned char)meter->string[i] > '~')
            return;
    /* Some servers write "\/". */
    for (const char *next = meter->string; *next; next++)
        if (*next != '\\')
            *model++ = *next;
    *model = '\0';
}

static void note_text(struct usage_meter *meter, enum scope scope) {
    bool is_delta = scope == IN_DELTA || text_equal(meter->name, "delta");
    meter->has_deltas |= is_delta;
    /* A stream of deltas repeats each finished part, up to four times. */
    if (meter->string_size == 0 || is_delta != meter->has_deltas)
        return;
    meter->unreported_bytes += (int64_t)meter->string_size;
    meter->text_follows_report = true;
}

static void note_string(struct usage_meter *meter) {
    enum scope scope = level_of(meter).scope;
    if (scope == IN_QUERIES)
        meter->event_searches += meter->string_size > 0;
    if (!*meter->name)
        return;
    if (patterns_match(text_names, meter->name)) {
        note_text(meter, scope);
    } else if (scope == IN_EVENT || scope == IN_REPLY) {
        note_model(meter, meter->model);
        meter->failed |= is_field(meter, "type", "error") ||
                         (text_equal(meter->name, "error") && meter->string_size > 0);
        meter->announced_searches += is_field(meter, "type", "response.web_search_call.completed");
    } else if (scope == IN_OUTPUT) {
        meter->event_searches += is_field(meter, "type", "web_search_call");
    } else if (scope == IN_ACTION) {
        /* Reading a page that was found is not charged for. */
        meter->event_searches -=
            is_field(meter, "type", "open_page") || is_field(meter, "type", "find_in_page");
    } else if (scope == IN_PASS) {
        note_model(meter, meter->pass_model);
        meter->passes_hold_answer |=
            is_field(meter, "type", "message") || is_field(meter, "type", "fallback_message");
    }
}

/* Returns how many bytes it took. */
static size_t add_to_string(struct usage_meter *meter, struct span bytes) {
    size_t size = 0;
    /* JSON has no newline in a string, so a stray quote in a comment misleads no further. */
    for (; size < bytes.size && bytes.data[size] != '\n'; size++) {
        if (bytes.data[size] == '"' && !meter->escaped)
            break;
        meter->escaped = bytes.data[size] == '\\' && !meter->escaped;
    }
    size_t kept = SMALLER(meter->string_size, sizeof meter->string - 1);
    size_t more = SMALLER(size, sizeof meter->string - 1 - kept);
    memcpy(meter->string + kept, bytes.data, more);
    meter->string[kept + more] = '\0';
    meter->string_size += size;
    if (size == bytes.size)
        return size;
    meter->in_string = meter->escaped = false;
    note_string(meter);
    return size + 1;
}

static void note_number(struct usage_meter *meter) {
    enum scope scope = level_of(meter).scope;
    if (scope == IN_PASS || scope == IN_PASS_DETAIL)
        usage_counts_note(&meter->pass_counts, meter->name, scope != IN_PASS, meter->number);
    if (scope != IN_USAGE && scope != IN_USAGE_DETAIL)
        return;
    enum usage_count count =
        usage_counts_note(&meter->counts, meter->name, scope != IN_USAGE, meter->number);
    meter->event_reports |= count != USAGE_COUNTS;
    meter->event_reports_output |= count == COUNT_OUTPUT;
}

static void end_value(struct usage_meter *meter) {
    if (meter->number > 0)
        note_number(meter);
    meter->number = 0;
    meter->name[0] = meter->string[0] = '\0';
}

static void add_pass(struct usage_meter *meter, const char *model, struct usage usage) {
    if (meter->pass_count < MOST_PASSES) {
        meter->passes = memory_resize(meter->passes, meter->pass_count + 1, sizeof *meter->passes);
        struct model_pass *pass = &meter->passes[meter->pass_count++];
        text_store(pass->model, sizeof pass->model, model);
        pass->usage = usage;
        return;
    }
    struct model_pass *pass = &meter->passes[MOST_PASSES - 1];
    while (pass > meter->passes && !text_equal(pass->model, model))
        pass--;
    pass->usage = usage_sum(pass->usage, usage);
}

static void end_pass(struct usage_meter *meter) {
    if (meter->passes_are_old)
        meter->pass_count = 0;
    meter->passes_are_old = false;
    add_pass(meter, meter->pass_model, usage_counts_resolve(&meter->pass_counts));
    meter->pass_counts = (struct usage_counts){0};
    meter->pass_model[0] = '\0';
}

/* A report covers all the text of its event, whichever comes first. */
static void end_event(struct usage_meter *meter) {
    if (meter->event_reports)
        meter->text_follows_report = false;
    if (meter->event_reports_output)
        meter->unreported_bytes = 0;
    meter->listed_searches = LARGER(meter->listed_searches, meter->event_searches);
    meter->event_searches = 0;
    meter->event_reports = meter->event_reports_output = false;
    /* Each report lists all the passes so far. */
    meter->passes_are_old = true;
}

static void open_level(struct usage_meter *meter, bool is_object) {
    struct meter_level outer = level_of(meter);
    enum scope scope = outer.is_object ? scope_within(outer.scope, meter->name) : outer.scope;
    meter->failed |= scope == IN_ERROR && is_object;
    if (meter->depth < METER_DEPTH)
        meter->levels[meter->depth] = (struct meter_level){(unsigned char)scope, is_object};
    meter->depth++;
    meter->number = 0;
    meter->name[0] = '\0';
}

static void close_level(struct usage_meter *meter) {
    end_value(meter);
    struct meter_level level = level_of(meter);
    if (level.is_object && level.scope == IN_PASS)
        end_pass(meter);
    if (level.is_object && level.scope == IN_EVENT)
        end_event(meter);
    if (meter->depth > 0)
        meter->depth--;
}

static void add_outside_string(struct usage_meter *meter, char next) {
    switch (next) {
    case '"':
        meter->in_string = true;
        meter->string_size = 0;
        break;
    case ':':
        memcpy(meter->name, meter->string, sizeof meter->name - 1);
        meter->string[0] = '\0';
        meter->number = 0;
        break;
    case '{':
    case '[':
        open_level(meter, next == '{');
        break;
    case '}':
    case ']':
        close_level(meter);
        break;
    case ',':
    case '.':
    case '-':
        end_value(meter);
        break;
    default:
        if (next >= '0' && next <= '9')
            meter->number = SMALLER(meter->number * 10 + (next - '0'), MOST_TOKENS);
    }
}

void usage_meter_add(struct usage_meter *meter, struct span bytes) {
    for (size_t at = 0; at < bytes.size;) {
        if (meter->in_string)
            at += add_to_string(meter, (struct span){bytes.data + at, bytes.size - at});
        else
            add_outside_string(meter, bytes.data[at++]);
    }
}

static struct usage estimate_rest(const struct usage_meter *meter, bool has_report,
                                  int64_t likely_input, enum reply_end end) {
    struct usage rest = {0};
    bool failed = meter->failed || end == REPLY_BROKEN;
    if (failed || end != REPLY_WHOLE || meter->text_follows_report)
        rest.count[USAGE_OUTPUT] = tokens_estimate(meter->unreported_bytes);
    if (!has_report && (!failed || rest.count[USAGE_OUTPUT] > 0)) {
        rest.count[USAGE_INPUT] = likely_input;
        rest.count[USAGE_SEARCHES] = meter->announced_searches;
    }
    rest.estimated = !usage_is_zero(rest);
    return rest;
}

void usage_meter_finish(struct usage_meter *meter, int64_t likely_input, enum reply_end end) {
    /* A reply may be cut off within its text. */
    if (meter->in_string && patterns_match(text_names, meter->name))
        note_text(meter, level_of(meter).scope);
    end_event(meter);
    struct usage usage = usage_counts_resolve(&meter->counts);
    bool has_report = usage_tokens(usage) > 0 || meter->pass_count > 0;
    /* The counts at the top repeat those of the answer's own passes, but for its searches. */
    bool is_repeated = meter->passes_hold_answer && meter->pass_count > 0;
    if (is_repeated)
        usage = (struct usage){.count[USAGE_SEARCHES] = usage.count[USAGE_SEARCHES]};
    usage = usage_sum(usage, estimate_rest(meter, has_report, likely_input, end));
    if (usage.count[USAGE_SEARCHES] == 0)
        usage.count[USAGE_SEARCHES] = meter->listed_searches;
    if (is_repeated) {
        struct usage *last = &meter->passes[meter->pass_count - 1].usage;
        *last = usage_sum(*last, usage);
    } else {
        add_pass(meter, "", usage);
    }
    for (size_t i = 0; i < meter->pass_count; i++)
        if (!*meter->passes[i].model)
            memcpy(meter->passes[i].model, meter->model, METER_NAME_SIZE);
}

void usage_meter_free(struct usage_meter *meter) {
    free(meter->passes);
    *meter = (struct usage_meter){0};
}
