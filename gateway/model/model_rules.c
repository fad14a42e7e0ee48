#include "gateway/model/model_rules.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/model/call_fields.h"
#include "gateway/model/hosted_tools.h"
#include "gateway/model/model_list.h"
#include "gateway/patterns.h"

enum { MOST_NAMED = 32, MODEL_NAME_SIZE = 256 };

/* Parts of the names of models that search the web, or may, with no tool in the call. */
static const char *const searching_models[] = {
    ":online", "-search-preview", "-search-api",       "deep-research",
    "sonar",   "groq/compound",   "openrouter/fusion", "@preset/",
};

/* Their "input" is what the model gave the tool. */
static const char *const tool_call_types[] = {
    "", "tool_use", "server_tool_use", "mcp_tool_use", "custom_tool_call", NULL,
};

struct judge {
    const struct share *share;
    bool limits_models;
    bool web_search;
    struct call_findings *out;
    struct error *err;
    size_t models_seen;
    bool no_tool_left;
};

enum verdict {
    KEEP,
    /* The judged entry is to be erased. For a list, this says that all of its items were. */
    REMOVE,
    /* The error is set, and the walk is over. */
    REFUSE,
};

/* An object, while its members are judged. */
struct holder {
    struct span object;
    /* That of the field in which it stands. */
    enum field_role role;
    bool is_call;
    bool is_setting;
    /* Read when it is first needed, since that takes a walk of its own. */
    char type[TOOL_TYPE_SIZE];
    bool type_was_read;
    struct inline_file file;
};

static enum verdict judge_value(struct judge *judge, struct json_walk *entry, enum field_role role);

static enum verdict keep_if(bool passed) {
    return passed ? KEEP : REFUSE;
}

static bool is_restricted(const struct judge *judge) {
    return judge->limits_models || !judge->web_search;
}

/* True only where no rule needs to know what it does. */
static bool allow_unchecked(const struct judge *judge, const char *kind, const char *name) {
    if (!is_restricted(judge))
        return true;
    return error_set(judge->err, judge->limits_models ? ERROR_MODEL_NOT_ALLOWED : ERROR_POLICY,
                     "the host can't tell whether the %s \"%s\" %s; leave it out, or ask the host "
                     "to %s",
                     kind, name,
                     judge->limits_models ? "uses a model that is not shared"
                                          : "searches the web, and web search is off",
                     judge->limits_models ? "share all models" : "turn web search on");
}

static bool refuse_model(const struct judge *judge, const char *model) {
    AUTO_FREE char *shared = string_list_join(&judge->share->models, ", ");
    if (!*model)
        return error_set(judge->err, ERROR_MODEL_NOT_ALLOWED,
                         "the call names no model; use one of: %s", shared);
    return error_set(judge->err, ERROR_MODEL_NOT_ALLOWED,
                     "the host does not share the model \"%.100s\"; use one of: %s", model, shared);
}

static bool note_model(struct judge *judge, const char *model, bool is_asked) {
    struct string_list *models = &judge->out->models;
    judge->models_seen++;
    size_t at = 0;
    while (at < models->count && !text_equal(models->items[at], model))
        at++;
    if (at == MOST_NAMED)
        return error_set(judge->err, ERROR_BAD_REQUEST,
                         "a call can name at most %d models; name fewer", MOST_NAMED);
    if (at == models->count)
        string_list_add(models, model);
    if (is_asked) {
        char *first = models->items[0];
        models->items[0] = models->items[at];
        models->items[at] = first;
    }
    return true;
}

/* `model` is empty where the call should name one and does not. */
static bool check_model(struct judge *judge, const char *model, bool is_asked) {
    if (judge->limits_models && (!*model || !model_is_shared(judge->share, model)))
        return refuse_model(judge, model);
    AUTO_FREE char *lowered = text_lower(text_copy(model));
    for (size_t i = 0; i < COUNT_OF(searching_models) && !judge->web_search; i++)
        if (strstr(lowered, searching_models[i]))
            return error_set(judge->err, ERROR_POLICY,
                             "the model \"%.100s\" searches the web, and web search is off; use "
                             "another model",
                             model);
    return !*model || note_model(judge, model_bare_name(judge->share, model), is_asked);
}

static bool check_model_entry(struct judge *judge, const struct json_walk *entry, bool is_asked) {
    char model[MODEL_NAME_SIZE];
    json_span_store(entry->value, model, sizeof model);
    if (strlen(model) == sizeof model - 1)
        return error_set(judge->err, ERROR_BAD_REQUEST,
                         "\"%.60s…\" is too long for a model's name; check it", model);
    /* Anthropic then picks them. */
    if (json_name_is(entry->name, "fallbacks") && text_equal(model, "default"))
        return !judge->limits_models || allow_unchecked(judge, "setting", "fallbacks: default");
    return check_model(judge, model, is_asked);
}

static enum verdict remove_tool(const struct judge *judge, const char *name) {
    struct string_list *removed = &judge->out->removed_tools;
    if (removed->count < MOST_NAMED)
        string_list_add_new(removed, name);
    return REMOVE;
}

static enum verdict judge_tool(const struct judge *judge, struct span tool, const char *name,
                               enum tool_class class, bool names_model) {
    if (class == TOOL_LOCAL)
        return KEEP;
    if (!*name)
        name = "unknown tool";
    if (!judge->web_search)
        return remove_tool(judge, name);
    if (class == TOOL_SEARCH)
        call_size_add_search(&judge->out->size, tool);
    if (class == TOOL_OF_MODEL && !names_model && judge->limits_models)
        return keep_if(error_set(judge->err, ERROR_MODEL_NOT_ALLOWED,
                                 "the tool \"%s\" names no model, so the provider would pick one; "
                                 "give it one that the host shares, or leave it out",
                                 name));
    return keep_if(class != TOOL_UNKNOWN || allow_unchecked(judge, "tool", name));
}

static const char *type_of(struct holder *holder) {
    if (!holder->type_was_read)
        tool_type_read(holder->object, holder->type);
    holder->type_was_read = true;
    return holder->type;
}

static bool is_own_data(struct holder *holder, enum field_role role) {
    switch (role) {
    case FIELD_PARAMETERS:
        return !*type_of(holder) || tool_classify((struct span){"", 0}, holder->type) == TOOL_LOCAL;
    case FIELD_INPUT:
        return !holder->is_call && patterns_match(tool_call_types, type_of(holder));
    case FIELD_HOP:
        return text_equal(type_of(holder), "fallback");
    default:
        return role == FIELD_DATA;
    }
}

static bool is_ascii(const char *text) {
    for (; *text; text++)
        if ((unsigned char)*text >= 0x80)
            return false;
    return true;
}

/* A number can neither name a model nor declare a tool. */
static bool is_number(struct span value) {
    return strchr("-0123456789", value.data[0]);
}

static bool check_call_field(const struct judge *judge, const struct json_walk *field) {
    if (json_span_is_unset(field->value))
        return true;
    if (json_name_is(field->name, "background"))
        return error_set(judge->err, ERROR_BLOCKED,
                         "a background call is not relayed, since the host could neither count "
                         "nor end it; leave \"background\" out");
    if (json_name_is(field->name, "prompt") && json_span_is_object(field->value) &&
        !judge->web_search)
        return error_set(judge->err, ERROR_POLICY,
                         "a stored prompt may bring hosted tools, and web search is off; send "
                         "the prompt's text");
    return !is_restricted(judge) || is_number(field->value) || call_field_is_known(field->name) ||
           allow_unchecked(judge, "field", field->name);
}

static bool declares_tools(enum field_role role) {
    return role == FIELD_TOOLS || role == FIELD_TOOL;
}

static bool is_google_tool(const struct judge *judge, const struct holder *holder) {
    return judge->share->api == API_GOOGLE && declares_tools(holder->role);
}

static enum verdict judge_member(struct judge *judge, struct holder *holder,
                                 struct json_walk *member) {
    /* Go's parser takes "toolſ" for "tools". */
    if (!is_ascii(member->name) && (holder->is_call || is_restricted(judge)))
        return keep_if(
            error_set(judge->err, ERROR_BAD_REQUEST,
                      "the field \"%s\" is not ASCII, so the host can't check it; leave it out",
                      member->name));
    if (holder->is_call && !check_call_field(judge, member))
        return REFUSE;
    if (holder->is_call && json_name_is(member->name, "model")) {
        json_end_entry(member, NULL);
        return keep_if(check_model_entry(judge, member, true));
    }
    enum field_role role = call_field_role(member->name);
    if (json_span_is_unset(member->value) ||
        (!is_google_tool(judge, holder) && is_own_data(holder, role))) {
        json_end_entry(member, NULL);
        return KEEP;
    }
    if (role == FIELD_STORED && !allow_unchecked(judge, "field", member->name))
        return REFUSE;
    if (role == FIELD_PLUGINS && !judge->web_search) {
        json_end_entry(member, NULL);
        return remove_tool(judge, member->name);
    }

    enum verdict verdict = judge_value(judge, member, role);
    if (verdict == REFUSE)
        return REFUSE;
    if (holder->is_call)
        service_tier_note(&judge->out->tier, member);
    call_size_add(&judge->out->size, &holder->file, member, holder->is_setting);
    if (is_google_tool(judge, holder))
        return judge_tool(judge, member->value, member->name, tool_classify_field(member->name),
                          false);
    /* A tool's own "container" goes or stays with the tool. */
    if (role == FIELD_SEARCH || (role == FIELD_HOSTED && !declares_tools(holder->role)))
        return judge_tool(judge, member->value, member->name,
                          role == FIELD_SEARCH ? TOOL_SEARCH : TOOL_HOSTED, false);
    return verdict;
}

static bool shows_hosted_type(const struct json_walk *member) {
    char type[TOOL_TYPE_SIZE];
    return json_name_is(member->name, "type") &&
           json_span_store(member->value, type, sizeof type) && tool_type_is_hosted(type);
}

/* For an object whose members were judged. `is_stray` says that it has a hosted tool's type. */
static enum verdict judge_kind(const struct judge *judge, struct holder *holder, bool is_stray,
                               bool names_model) {
    if (holder->role == FIELD_PLUGINS) {
        char id[TOOL_TYPE_SIZE];
        json_span_store(json_span_get(holder->object, "id"), id, sizeof id);
        return judge_tool(judge, holder->object, id, tool_classify_plugin(id), names_model);
    }
    bool is_declared = declares_tools(holder->role);
    if (is_declared ? is_google_tool(judge, holder) : !is_stray || holder->role == FIELD_SETTING)
        return KEEP;
    const char *type = type_of(holder);
    if (!is_declared && !judge->web_search)
        return keep_if(error_set(judge->err, ERROR_POLICY,
                                 "web search is off, and the hosted tool \"%s\" stands where the "
                                 "host can't take it out; leave it out",
                                 type));
    return judge_tool(judge, holder->object, type, tool_classify(holder->object, type),
                      names_model);
}

/* `members` is left at the end of the object. */
static enum verdict judge_object(struct judge *judge, struct holder *holder,
                                 struct json_walk *members) {
    size_t models_before = judge->models_seen;
    bool is_stray = false;
    bool is_void = false;
    bool kept_any = false;
    bool erased_any = false;
    while (json_begin_entry(members)) {
        enum verdict verdict = judge_member(judge, holder, members);
        if (verdict == REFUSE)
            return REFUSE;
        if (verdict == KEEP) {
            is_stray |= is_restricted(judge) && shows_hosted_type(members);
            kept_any |= !json_span_is(members->value, "null");
            continue;
        }
        /* A block that only added the tool goes with it, and so does a message of such blocks. */
        enum field_role role = call_field_role(members->name);
        is_void |= role == FIELD_TOOL || json_name_is(members->name, "content");
        judge->no_tool_left |= holder->is_call && role == FIELD_TOOLS;
        bool stays_empty = json_span_is_array(members->value) &&
                           json_span_is_unset(members->value) && !holder->is_call &&
                           !is_google_tool(judge, holder);
        if (!stays_empty)
            json_erase_entry(members);
        erased_any = true;
    }
    call_size_end_object(&judge->out->size, &holder->file);
    if (is_void || (is_google_tool(judge, holder) && erased_any && !kept_any))
        return REMOVE;
    return judge_kind(judge, holder, is_stray, judge->models_seen > models_before);
}

static enum verdict judge_list(struct judge *judge, struct json_walk *items, enum field_role role) {
    bool kept_any = false;
    bool erased_any = false;
    while (json_begin_entry(items)) {
        enum verdict verdict = judge_value(judge, items, role);
        if (verdict == REFUSE)
            return REFUSE;
        if (verdict == REMOVE)
            json_erase_entry(items);
        erased_any |= verdict == REMOVE;
        kept_any |= verdict == KEEP;
    }
    return erased_any && !kept_any ? REMOVE : KEEP;
}

/* Takes an entry that has been begun, and ends it. */
static enum verdict judge_value(struct judge *judge, struct json_walk *entry,
                                enum field_role role) {
    struct json_walk inner = json_walk(entry->value);
    if (!inner.in_object && !json_span_is_array(entry->value)) {
        json_end_entry(entry, NULL);
        if (!json_span_is_string(entry->value))
            return KEEP;
        if (role == FIELD_MODELS)
            return keep_if(check_model_entry(judge, entry, false));
        if (role != FIELD_TOOLS && role != FIELD_PLUGINS)
            return KEEP;
        char name[TOOL_TYPE_SIZE];
        json_span_store(entry->value, name, sizeof name);
        return judge_tool(judge, entry->value, name, TOOL_UNKNOWN, false);
    }
    struct holder holder = {entry->value, role,
                            .is_setting = json_name_is(entry->name, "generation_config")};
    enum verdict verdict =
        inner.in_object ? judge_object(judge, &holder, &inner) : judge_list(judge, &inner, role);
    if (verdict != REFUSE)
        json_end_entry(entry, &inner);
    return verdict;
}

/* A server that goes by the exact name would otherwise use its default. */
static bool has_model_field(struct span call) {
    for (struct json_walk walk = json_walk(call); json_next(&walk);)
        if (text_equal(walk.name, "model"))
            return true;
    return false;
}

bool model_rules_apply(const struct share *share, bool web_search, const struct model_route *route,
                       struct buffer *body, struct call_findings *out, struct error *err) {
    struct judge judge = {share, share->models.count > 0, web_search, out, .err = err};
    if (route_takes_body(route->kind)) {
        struct holder call = {.is_call = true, .is_setting = true};
        if (!body || !json_span_parse((struct span){buffer_text(body), body->size}, &call.object) ||
            !json_span_is_object(call.object))
            return error_set(
                err, ERROR_BAD_REQUEST,
                "the body is not a JSON object, so the host can't check it; send plain "
                "JSON in UTF-8, not compressed");
        out->size.bytes = (int64_t)body->size;
        struct json_walk members = json_walk(call.object);
        if (judge_object(&judge, &call, &members) == REFUSE)
            return false;
        if (judge.limits_models && !route->model && !has_model_field(call.object))
            return refuse_model(&judge, "");
        if (out->removed_tools.count > 0)
            tool_settings_erase(call.object, &out->removed_tools, judge.no_tool_left);
    }
    return !route->model || check_model(&judge, route->model, true);
}

void call_findings_free(struct call_findings *findings) {
    string_list_free(&findings->models);
    string_list_free(&findings->removed_tools);
}
