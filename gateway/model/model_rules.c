#include "gateway/model/model_rules.h"

#include "base/memory.h"
#include "base/text.h"
#include "gateway/model/hosted_tools.h"
#include "gateway/model/json_span.h"

/* Parts of the names of models that search the web with no tool in the call. */
static const char *const searching_models[] = {
    ":online", "-search-preview", "-search-api", "deep-research", "sonar", "groq/compound",
};

struct rules {
    const struct share *share;
    bool web_search;
    struct string_list *models;
};

static bool is_shared(const struct share *share, const char *model) {
    if (share->api != API_GOOGLE)
        return share_allows_model(share, model);
    const char *bare = text_starts_with(model, "models/") ? model + strlen("models/") : model;
    AUTO_FREE char *full = text_format("models/%s", bare);
    return share_allows_model(share, bare) || share_allows_model(share, full);
}

static bool refuse_model(const struct share *share, const char *model, struct error *err) {
    AUTO_FREE char *shared = string_list_join(&share->models, ", ");
    if (!model)
        return error_set(err, ERROR_MODEL_NOT_ALLOWED, "the call names no model; use one of: %s",
                         shared);
    return error_set(err, ERROR_MODEL_NOT_ALLOWED,
                     "the host does not share the model \"%.100s\"; use one of: %s", model, shared);
}

static bool check_model(const struct rules *rules, const char *model, struct error *err) {
    if (rules->share->models.count > 0 && (!model || !is_shared(rules->share, model)))
        return refuse_model(rules->share, model, err);
    AUTO_FREE char *lowered = text_lower(text_copy(model ? model : ""));
    for (size_t i = 0; i < COUNT_OF(searching_models) && !rules->web_search; i++)
        if (strstr(lowered, searching_models[i]))
            return error_set(err, ERROR_POLICY,
                             "the model \"%.100s\" searches the web, and web search is off; use "
                             "another model",
                             model);
    if (model && !string_list_has(rules->models, model))
        string_list_add(rules->models, model);
    return true;
}

static bool check_model_value(const struct rules *rules, struct span value, struct error *err) {
    AUTO_FREE char *model = json_span_text(value);
    return check_model(rules, model, err);
}

/* Fallbacks, advisor tools and batches of embeddings each name models of their own. */
static bool check_listed_models(const struct rules *rules, struct span list, struct error *err) {
    for (struct json_walk item = json_walk(list); json_next(&item);) {
        if (item.value.data[0] == '"' && !check_model_value(rules, item.value, err))
            return false;
        for (struct json_walk walk = json_walk(item.value); json_next_named(&walk, "model");)
            if (!check_model_value(rules, walk.value, err))
                return false;
    }
    return true;
}

static bool is_ascii(const char *text) {
    for (; *text; text++)
        if ((unsigned char)*text >= 0x80)
            return false;
    return true;
}

static bool check_field(const struct rules *rules, const struct json_walk *field,
                        struct error *err) {
    const char *name = field->name;
    /* Go's parser takes "toolſ" for "tools". */
    if (!is_ascii(name))
        return error_set(err, ERROR_BAD_REQUEST,
                         "the field \"%s\" is not ASCII, so the host can't check it; leave it out",
                         name);
    if (text_equal_loosely(name, "model"))
        return check_model_value(rules, field->value, err);
    if (text_equal_loosely(name, "models") || text_equal_loosely(name, "fallbacks") ||
        text_equal_loosely(name, "requests") ||
        (text_equal_loosely(name, "tools") && json_span_is_array(field->value)))
        return check_listed_models(rules, field->value, err);
    if (text_equal_loosely(name, "background") && !json_span_is(field->value, "false") &&
        !json_span_is(field->value, "null"))
        return error_set(err, ERROR_BLOCKED,
                         "a background call is not relayed, since the host could neither count "
                         "nor end it; leave \"background\" out");
    if (text_equal_loosely(name, "prompt") && json_span_is_object(field->value) &&
        !rules->web_search)
        return error_set(err, ERROR_POLICY,
                         "a stored prompt may bring hosted tools, and web search is off; send "
                         "the prompt's text");
    return true;
}

static bool check_call(const struct rules *rules, const struct model_route *route, struct span call,
                       struct error *err) {
    bool names_model = route->model != NULL;
    for (struct json_walk walk = json_walk(call); json_next(&walk);) {
        if (!check_field(rules, &walk, err))
            return false;
        names_model |= text_equal(walk.name, "model");
    }
    return names_model || check_model(rules, NULL, err);
}

bool model_rules_apply(const struct share *share, bool web_search, const struct model_route *route,
                       struct span sent, struct model_body *out, struct error *err) {
    const struct rules rules = {share, web_search, &out->models};
    if (route->model && !check_model(&rules, route->model, err))
        return false;
    if (!route_takes_body(route->kind))
        return true;

    struct span call;
    if (!json_span_parse(sent, &call) || !json_span_is_object(call))
        return error_set(err, ERROR_BAD_REQUEST,
                         "the body is not a JSON object, so the host can't check it; send plain "
                         "JSON in UTF-8, not compressed");
    if (!check_call(&rules, route, call, err))
        return false;
    if (!web_search)
        hosted_tools_remove(share->api, call, &out->changed, &out->removed_tools);
    if (out->removed_tools.count == 0)
        buffer_free(&out->changed);
    out->bytes = out->changed.data ? (struct span){out->changed.data, out->changed.size} : sent;
    return true;
}

void model_body_free(struct model_body *body) {
    buffer_free(&body->changed);
    string_list_free(&body->removed_tools);
    string_list_free(&body->models);
}

static void copy_shared_models(const struct share *share, struct span list, struct buffer *out) {
    buffer_add_byte(out, '[');
    for (struct json_walk walk = json_walk(list); json_next(&walk);) {
        AUTO_FREE char *id = json_span_text(json_span_get(walk.value, "id"));
        AUTO_FREE char *name = json_span_text(json_span_get(walk.value, "name"));
        if ((id || name) && is_shared(share, id ? id : name))
            json_copy_entry(out, &walk);
    }
    buffer_add_byte(out, ']');
}

bool model_list_filter(const struct share *share, struct span list, struct buffer *out,
                       struct error *err) {
    struct span page;
    if (!json_span_parse(list, &page))
        return error_set(err, ERROR_UNREACHABLE,
                         "the model list of %s is not JSON; the host should check its base URL",
                         share->name);
    if (!json_span_is_object(page)) {
        copy_shared_models(share, page, out);
        return true;
    }
    buffer_add_byte(out, '{');
    for (struct json_walk walk = json_walk(page); json_next(&walk);) {
        if (json_span_is_array(walk.value)) {
            json_copy_label(out, &walk);
            copy_shared_models(share, walk.value, out);
        } else {
            json_copy_entry(out, &walk);
        }
    }
    buffer_add_byte(out, '}');
    return true;
}
