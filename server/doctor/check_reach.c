#include "server/doctor/checks_internal.h"

#include "base/text.h"
#include "server/reach/status.h"
#include "server/reach/switches.h"

void check_reach(json_t *checks, struct store *store) {
    AUTO_JSON json_t *status = NULL;
    struct error failure;
    if (!reach_status(store, &status, &failure)) {
        check_add(checks, "address", CHECK_WARNING, "%s", failure.message);
        return;
    }
    const json_t *addresses = json_object_get(status, "addresses");
    for (size_t i = 0; i < json_array_size(addresses); i++) {
        const json_t *address = json_array_get(addresses, i);
        const char *reach = json_get_text(address, "reach");
        check_add(checks, "address", reach ? CHECK_OK : CHECK_WARNING, "%s (%s). %s",
                  json_get_text(address, "url"), reach ? reach : "reach unknown",
                  json_get_text(address, "how"));
    }
    if (json_get_text(status, "advice"))
        check_remedy(checks, "%s", json_get_text(status, "advice"));

    for (enum way way = 0; way < WAY_COUNT; way++) {
        const char *name = way == WAY_ROUTER ? "router" : "tunnel";
        const json_t *report = json_object_get(status, way_name(way));
        const char *state = json_get_text(report, "state");
        if (text_equal(state, "failed")) {
            check_add(checks, name, CHECK_FAILED, "%s", json_get_text(report, "message"));
            check_remedy(checks, "%s", json_get_text(report, "remedy"));
        } else if (!text_equal(state, "off")) {
            check_add(checks, name, text_equal(state, "up") ? CHECK_OK : CHECK_WARNING, "%s",
                      text_equal(state, "stopped")
                          ? "switched on, and not tried, since no server runs"
                          : state);
        }
    }
}
