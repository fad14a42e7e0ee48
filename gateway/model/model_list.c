#include "gateway/model/model_list.h"

#include "base/text.h"
#include "gateway/model/json_span.h"

const char *model_bare_name(const struct share *share, const char *model) {
    bool is_full = share->api == API_GOOGLE && text_starts_with(model, "models/");
    return is_full ? model + strlen("models/") : model;
}

bool model_is_shared(const struct share *share, const char *model) {
    model = model_bare_name(share, model);
    for (size_t i = 0; i < share->models.count; i++) {
        const char *listed = model_bare_name(share, share->models.items[i]);
        if (!text_starts_with(listed, model))
            continue;
        /* Claude Code takes "NAME[1m]" for a long context, and calls NAME. */
        const char *rest = listed + strlen(model);
        if (*rest == '\0' || text_equal_any_case(rest, "[1m]"))
            return true;
    }
    return share->models.count == 0;
}

static void copy_shared_models(const struct share *share, struct span list, struct buffer *out) {
    buffer_add_byte(out, '[');
    for (struct json_walk walk = json_walk(list); json_next(&walk);) {
        AUTO_FREE char *id = json_span_text(json_span_get(walk.value, "id"));
        AUTO_FREE char *name = json_span_text(json_span_get(walk.value, "name"));
        if ((id || name) && model_is_shared(share, id ? id : name))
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
