#include "cli/peer_commands.h"

const struct command *const peer_commands[] = {
    &join_command,
    &hosts_command,
    &models_command,
    NULL,
};
