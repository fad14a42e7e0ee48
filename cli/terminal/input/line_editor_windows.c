#include "cli/terminal/input/line_input.h"

/* The console has editing and history of its own. */
struct line_input *line_editor_open(const struct line_hooks *hooks, const char *history_file) {
    (void)hooks, (void)history_file;
    return NULL;
}
