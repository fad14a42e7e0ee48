#include "cli/host/commands.h"

#include "cli/terminal/output.h"
#include "server/store/pool/migration.h"

static void print_moved(const json_t *moved) {
    long long peers = json_get_integer(moved, "peers");
    long long shares = json_get_integer(moved, "shares");
    output_line("Moved %lld peer%s and %lld share%s into the pool, with the settings, usage, log "
                "and TLS key.\nInvites keep working.",
                peers, peers == 1 ? "" : "s", shares, shares == 1 ? "" : "s");
    const json_t *logins = json_object_get(moved, "logins");
    for (size_t i = 0; i < json_array_size(logins); i++)
        output_line("%s is lent by a login, so only this machine offers it.",
                    json_string_value(json_array_get(logins, i)));
    output_line("From now on, every command here needs the database and the secret.");
}

static bool run_migrate(struct invocation *call, struct error *err) {
    const char *certificate = invocation_value(call, "cert");
    const char *key = invocation_value(call, "key");
    AUTO_POOL_ACCESS struct pool_access access = {0};
    AUTO_IDENTITY struct identity identity = {0};
    AUTO_JSON json_t *moved = NULL;
    if (!host_pool_access(call, &access, err) || !host_check_pair(call, err))
        return false;
    if (!access.url)
        return error_set(err, ERROR_USAGE, "name the pool's database with --database URL");
    if ((key && !identity_load(certificate, key, &identity, err)) ||
        !migration_run(invocation_state(call), &access, key ? &identity : NULL, &moved, err))
        return false;
    if (!host_print_json(call, NULL, moved))
        print_moved(moved);
    return true;
}

const struct command migrate_command = {
    .name = "migrate",
    .side = SIDE_HOST,
    .summary = "Move this host's state into a new pool's database",
    .details = "Stop the server first. Peers, shares, settings, usage, the log and the TLS key "
               "move together or not at all, and invites keep working. Workspaces, results, logins "
               "and toolchains stay here. There is no way back, but for a copy of the state "
               "folder.\n"
               "  guestroom migrate --database postgres://db/guestroom --secret-file pool.secret",
    .flags =
        (const struct flag[]){
            {"cert", "FILE", "The PEM certificate that `serve` was given, if any"},
            {"key", "FILE", "Its private key"},
            JSON_FLAG,
            {0},
        },
    .run = run_migrate,
};
