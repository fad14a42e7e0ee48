#include "base/os/subprocess.h"
#include "base/os/system.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/host/commands.h"
#include "cli/host/pool.h"
#include "cli/host/reach.h"
#include "cli/invocation.h"
#include "cli/peer/commands.h"
#include "cli/terminal/output.h"
#include "server/worker/job.h"

enum { EXIT_USAGE = 2 };

static const struct command *const commands[] = {
    /* The host's. */
    &share_command, &unshare_command, &serve_command, &invite_command, &reach_command,
    &peers_command, &revoke_command, &policy_command, &limit_command, &price_command,
    &usage_command, &status_command, &log_command, &stop_command, &drain_command, &doctor_command,
    &settings_command, &pool_command, &migrate_command,
    /* The peer's. */
    &join_command, &hosts_command, &models_command, &run_command, &chat_command, &acp_command,
    &runs_command, &show_command, &diff_command, &apply_command, &undo_command, &discard_command,
    &get_command, &say_command, &cancel_command, &follow_command, &with_command,
    /* Anyone's. */
    &help_command, &manual_command, &completions_command, NULL};

static bool dispatch(struct invocation *call, struct error *err) {
    bool wants_help = invocation_has(call, "help");
    if (call->wants_version) {
        output_line("guestroom %s", GUESTROOM_VERSION);
    } else if (!call->command) {
        help_print_overview(commands, wants_help ? stdout : stderr);
        call->exit_code = wants_help ? EXIT_SUCCESS : EXIT_USAGE;
    } else if (wants_help) {
        help_print_command(call->command);
    } else {
        return call->command->run(call, err);
    }
    return true;
}

static void report(const struct invocation *call, const struct error *err) {
    if (*err->message == '\0')
        return;
    if (invocation_has(call, "json") && !output_has_json()) {
        AUTO_JSON json_t *failure = json_pack("{so}", "error", json_from_error(err));
        output_json(failure);
    }
    output_error(err);
}

int main(int argc, char **argv) {
    os_start(&argc, &argv);
    if (argc == 2 && text_equal(argv[1], SUBPROCESS_ARGUMENT))
        job_serve();
    AUTO_INVOCATION struct invocation call = {.commands = commands};
    struct error err = {0};
    if (invocation_parse(&call, argv + (argc > 0), &err) && dispatch(&call, &err) &&
        output_conclude(&err))
        return call.exit_code;
    report(&call, &err);
    if (call.exit_code != EXIT_SUCCESS)
        return call.exit_code;
    return err.code == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
