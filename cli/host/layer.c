#include "cli/host/layer.h"

#include "base/text.h"
#include "cli/terminal/output.h"
#include "server/sharing/overview.h"

json_t *layer_value(const char *typed) {
    bool takes_back = text_equal_loosely(typed, "default") || text_equal_loosely(typed, "inherit");
    return json_text(takes_back ? NULL : typed);
}

static bool make_change(const struct invocation *call, struct store *store, enum layer_kind kind,
                        layer_flag_reader *read_flags, json_t *change, struct error *err) {
    AUTO_JSON json_t *kept = NULL;
    if (!settings_layer(store, kind, invocation_value(call, "peer"), &kept, err))
        return false;
    json_object_clear(change);
    if (invocation_has(call, "reset")) {
        const char *field = NULL;
        json_t *value = NULL;
        json_object_foreach (kept, field, value)
            json_object_set_new(change, field, json_null());
        json_object_clear(kept);
    }
    return read_flags(call, kept, change, err);
}

bool layer_change(const struct invocation *call, struct store *store, enum layer_kind kind,
                  layer_flag_reader *read_flags, struct error *err) {
    AUTO_JSON json_t *change = json_object();
    if (!make_change(call, store, kind, read_flags, change, err))
        return false;
    if (json_object_size(change) == 0)
        return true;
    if (!store_begin_change(store, err))
        return false;
    /* Again, now that nobody else can write the layer. */
    bool changed = make_change(call, store, kind, read_flags, change, err) &&
                   settings_change(store, kind, invocation_value(call, "peer"), change, err);
    return store_end_change(store, changed, err);
}

static bool list_own_fields(struct store *store, enum layer_kind kind, const char *peer,
                            struct string_list *out, struct error *err) {
    AUTO_JSON json_t *layer = NULL;
    if (!settings_layer(store, kind, peer, &layer, err))
        return false;
    const char *field = NULL;
    json_t *value = NULL;
    json_object_foreach (layer, field, value) {
        char *words = text_copy(field);
        for (char *mark = words; (mark = strchr(mark, '_'));)
            *mark = '-';
        string_list_adopt(out, words);
    }
    return true;
}

static bool list_differing_peers(struct store *store, enum layer_kind kind, struct string_list *out,
                                 struct error *err) {
    AUTO_JSON json_t *peers = NULL;
    if (!overview_peers(store, &peers, err))
        return false;
    for (size_t i = 0; i < json_array_size(peers); i++) {
        const json_t *peer = json_array_get(peers, i);
        if (json_object_size(json_object_get(peer, kind == LAYER_POLICY ? "policy" : "limits")) > 0)
            string_list_add(out, json_get_text(peer, "name"));
    }
    return true;
}

bool layer_print_overrides(const struct invocation *call, struct store *store, enum layer_kind kind,
                           struct error *err) {
    const char *peer = invocation_value(call, "peer");
    AUTO_STRINGS struct string_list names = {0};
    if (peer ? !list_own_fields(store, kind, peer, &names, err)
             : !list_differing_peers(store, kind, &names, err))
        return false;
    AUTO_FREE char *joined = string_list_join(&names, ", ");
    AUTO_BUFFER struct buffer text = {0};
    if (peer && names.count > 0)
        buffer_format(&text, "\nSet for %s alone: %s. --reset takes that back.", peer, joined);
    else if (peer)
        buffer_format(&text, "\nNothing is set for %s alone.", peer);
    else if (names.count > 0)
        buffer_format(&text, "\nWith settings of their own, which come first: %s. See --peer NAME.",
                      joined);
    if (text.size > 0)
        output_paragraph(stdout, STYLE_PLAIN, 0, buffer_text(&text));
    return true;
}
