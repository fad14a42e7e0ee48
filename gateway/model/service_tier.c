#include "gateway/model/service_tier.h"

#include "base/text.h"
#include "gateway/patterns.h"

#include <stdio.h>

/* These cost no more than the list price. Any other may, so it needs a price of its own. */
static const char *const ordinary_tiers[] = {
    "auto", "default", "flex", "standard", "standard_only", "unspecified", NULL,
};

void service_tier_note(struct service_tier *tier, const struct json_walk *field) {
    static const char google_prefix[] = "service_tier_";
    if ((!json_name_is(field->name, "service_tier") && !json_name_is(field->name, "speed")) ||
        json_span_is_unset(field->value))
        return;
    char value[32];
    json_span_store(field->value, value, sizeof value);
    const char *name = text_lower(value);
    if (text_starts_with(name, google_prefix))
        name += strlen(google_prefix);
    if (patterns_match(ordinary_tiers, name))
        return;
    /* Google also takes a tier by its number. */
    size_t used = strlen(tier->suffix);
    snprintf(tier->suffix + used, sizeof tier->suffix - used, ":%s", *name ? name : "other");
}
