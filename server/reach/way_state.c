#include "server/reach/way_state.h"

#include "base/text.h"
#include "server/store/facts.h"

static const char *const facts[] = {[WAY_TUNNEL] = "via_state", [WAY_ROUTER] = "open_port_state"};

const char *way_phase_name(enum way_phase phase) {
    return phase == WAY_UP ? "up" : phase == WAY_FAILED ? "failed" : "starting";
}

struct way_state way_state_restarted(const struct way_state *state) {
    struct way_state restarted = {.phase = WAY_STARTING};
    text_store(restarted.url, sizeof restarted.url, state->url);
    return restarted;
}

bool way_state_load(struct store *store, enum way way, const char *setting, struct way_state *out,
                    struct error *err) {
    AUTO_FREE char *text = NULL;
    if (!facts_get(store, facts[way], &text, err))
        return false;
    AUTO_JSON json_t *saved = text ? json_parse(text, strlen(text)) : NULL;
    *out = (struct way_state){0};
    if (!text_equal(json_get_text(saved, "setting"), setting))
        return true;
    for (enum way_phase phase = WAY_STARTING; phase <= WAY_FAILED; phase++)
        if (text_equal(json_get_text(saved, "state"), way_phase_name(phase)))
            out->phase = phase;
    text_store(out->url, sizeof out->url, json_get_text_or(saved, "url", ""));
    text_store(out->address, sizeof out->address, json_get_text_or(saved, "address", ""));
    text_store(out->message, sizeof out->message, json_get_text_or(saved, "message", ""));
    text_store(out->remedy, sizeof out->remedy, json_get_text_or(saved, "remedy", ""));
    return true;
}

bool way_state_save(struct store *store, enum way way, const char *setting,
                    const struct way_state *state, struct error *err) {
    AUTO_JSON json_t *saved = json_pack(
        "{so ss so so so so}", "setting", json_text(setting), "state", way_phase_name(state->phase),
        "url", json_text(state->url), "address", json_text(state->address), "message",
        json_text(state->message), "remedy", json_text(state->remedy));
    AUTO_FREE char *text = json_to_text(saved);
    return facts_set(store, facts[way], text, err);
}
