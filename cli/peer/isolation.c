#include "cli/peer/isolation.h"

#include "base/buffer.h"
#include "base/text.h"
#include "cli/terminal/output.h"

bool isolation_is_kernel(const struct isolation_info *isolation) {
    return text_equal(isolation->level, "kernel");
}

static void add_if_off(struct string_list *off, const char *name, struct control_info control) {
    const char *caveat = text_equal(control.enforced, "agent")  ? " (if the agent obeys)"
                         : text_equal(control.enforced, "none") ? " (not enforced)"
                                                                : "";
    if (control.is_off)
        string_list_format(off, "%s off%s", name, caveat);
}

char *isolation_phrase(const struct isolation_info *isolation) {
    const char *mechanism = isolation->mechanism;
    const char *preset = isolation->preset;
    struct buffer phrase = {0};
    if (isolation_is_kernel(isolation))
        buffer_format(&phrase, "kernel isolation (%s)", mechanism ? mechanism : "unnamed");
    else
        buffer_add_text(&phrase, "soft isolation");
    if (preset)
        buffer_format(&phrase, ", %s", preset);
    AUTO_STRINGS struct string_list off = {0};
    add_if_off(&off, "network", isolation->network);
    add_if_off(&off, "web search", isolation->web_search);
    add_if_off(&off, "edits", isolation->edits);
    add_if_off(&off, "shell", isolation->shell);
    for (size_t i = 0; i < off.count; i++)
        buffer_format(&phrase, "%s %s", i == 0 ? ":" : ",", off.items[i]);
    return buffer_take(&phrase);
}

char *isolation_soft_warning(const char *host_name) {
    return text_format("isolation on %s is soft: no kernel jail holds its agents. Yours can reach "
                       "the host's files and network, and another peer's can reach your project. "
                       "`run --require-kernel` refuses such a host.",
                       host_name);
}

void isolation_warn_if_soft(const struct isolation_info *isolation, const char *host_name) {
    AUTO_FREE char *warning = isolation_soft_warning(host_name);
    if (!isolation_is_kernel(isolation))
        output_warning("%s", warning);
}
