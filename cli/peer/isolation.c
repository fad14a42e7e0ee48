#include "cli/peer/isolation.h"

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/terminal/output.h"

bool isolation_is_kernel(const json_t *isolation) {
    return text_equal(json_get_text(isolation, "level"), "kernel");
}

static void add_what_is_off(struct buffer *phrase, const json_t *controls) {
    static const char *const names[][2] = {{"network", "network"},
                                           {"web_search", "web search"},
                                           {"edits", "edits"},
                                           {"shell", "shell"}};
    const char *separator = ": ";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *control = json_object_get(controls, names[i][0]);
        if (!control || json_get_flag(control, "on"))
            continue;
        const char *enforced = json_get_text(control, "enforced");
        const char *caveat = text_equal(enforced, "agent")  ? " (if the agent obeys)"
                             : text_equal(enforced, "none") ? " (not enforced)"
                                                            : "";
        buffer_format(phrase, "%s%s off%s", separator, names[i][1], caveat);
        separator = ", ";
    }
}

char *isolation_phrase(const json_t *isolation) {
    const char *mechanism = json_get_text(isolation, "mechanism");
    const char *preset = json_get_text(isolation, "preset");
    struct buffer phrase = {0};
    if (isolation_is_kernel(isolation))
        buffer_format(&phrase, "kernel isolation (%s)", mechanism ? mechanism : "unnamed");
    else
        buffer_add_text(&phrase, "soft isolation");
    if (preset)
        buffer_format(&phrase, ", %s", preset);
    add_what_is_off(&phrase, json_object_get(isolation, "controls"));
    return buffer_take(&phrase);
}

void isolation_warn_if_soft(const json_t *isolation, const char *host_name) {
    if (!isolation_is_kernel(isolation))
        output_warning("isolation on %s is soft: no kernel jail holds its agents. Yours can reach "
                       "the host's files and network, and another peer's can reach your project. "
                       "`run --require-kernel` refuses such a host.",
                       host_name);
}
