#include "cli/peer/commands.h"

const struct command *const peer_commands[] = {
    &join_command,   &hosts_command,  &models_command, &run_command,
    &diff_command,   &apply_command,  &undo_command,   &discard_command,
    &cancel_command, &follow_command, &with_command,   NULL,
};
