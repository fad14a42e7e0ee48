#include "cli/peer/inputs.h"

#include "base/os/terminal.h"
#include "base/text.h"
#include "cli/terminal/output.h"

bool inputs_read(const struct invocation *call, struct run_inputs *out, struct error *err) {
    AUTO_STRINGS struct string_list paths = {0};
    invocation_values(call, "attach", &paths);
    size_t readers = text_equal(invocation_operand(call, 1), "-");
    for (size_t i = 0; i < paths.count; i++)
        readers += text_equal(paths.items[i], "-");
    if (readers > 1)
        return error_set(err, ERROR_USAGE,
                         "standard input can be read only once; give - as the prompt or to one "
                         "--attach");
    for (size_t i = 0; i < paths.count; i++) {
        if (text_equal(paths.items[i], "-") && os_is_terminal(stdin))
            output_print(stderr, STYLE_DIM, "Paste the text, then press Enter and Ctrl-D.\n");
        if (!run_inputs_attach(out, paths.items[i], err))
            return false;
    }
    out->effort = invocation_value(call, "effort");
    out->verbose = invocation_has(call, "verbose");
    return true;
}

bool inputs_warn_if_unread(void) {
    if (!os_input_is_waiting())
        return false;
    output_warning("the agent does not get what is on standard input; --attach - sends it");
    return true;
}
