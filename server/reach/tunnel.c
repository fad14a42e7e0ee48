#include "server/reach/tunnel.h"

#include "agents/install/program.h"
#include "auth/host_url.h"
#include "auth/pin.h"
#include "base/memory.h"
#include "base/os/socket.h"
#include "base/os/system.h"
#include "base/program.h"
#include "base/text.h"
#include "server/reach/ssh_log.h"
#include "server/reach/tether.h"

#include <curl/curl.h>

enum {
    WATCH_EVERY_MS = 100,
    SETTINGS_MS = 5000,
    /* Past this a login is stuck, say at a prompt of a ProxyCommand's. */
    LOGIN_MS = 60000,
    CALL_MS = 5000,
    CALL_EVERY_MS = 10000,
    /* A change of the SSH server's settings holds only for a new login. */
    UNPROVEN_MS = 30000,
    FIRST_RETRY_MS = 500,
    LAST_RETRY_MS = 15000,
    /* Servers ban an address whose logins fail often. */
    FIRST_LOGIN_RETRY_MS = 60000,
    LAST_LOGIN_RETRY_MS = 15 * 60000,
};

/* On the command line, these come before the user's settings. A refused port is not left to
 * ExitOnForwardFailure, since forwardings from those settings would then end the tunnel too. */
static const char options[] =
    "-N -T -a -x -oBatchMode=yes -oLogLevel=DEBUG1 -oConnectTimeout=10 -oServerAliveInterval=5 "
    "-oServerAliveCountMax=3 -oExitOnForwardFailure=no -oClearAllForwardings=no -oControlMaster=no "
    "-oControlPath=none -oPermitLocalCommand=no";

/* What ssh needs to find its agent and its helpers. The host's keys may be among the others. */
static const char passed_variables[] =
    "HOME USER LOGNAME PATH SHELL TMPDIR SSH_AUTH_SOCK SSH_SK_PROVIDER KRB5CCNAME KRB5_CONFIG "
    "XDG_RUNTIME_DIR XDG_CONFIG_HOME USERPROFILE USERNAME ProgramData SystemRoot";

struct tunnel {
    struct way_task *task;
    struct via_target target;
    struct string_list environment;
    /* USER@SERVER, for messages. */
    char *login;
    /* The server's real name and the peers' port, once ssh has said what the name stands for. */
    struct authority public_side;
    bool was_up;
};

static void add_environment(struct string_list *out) {
    AUTO_STRINGS struct string_list names = {0};
    string_list_split(&names, passed_variables, " ");
    for (size_t i = 0; i < names.count; i++)
        if (os_env(names.items[i]))
            string_list_format(out, "%s=%s", names.items[i], os_env(names.items[i]));
    string_list_add(out, "SSH_ASKPASS_REQUIRE=never");
}

static void add_destination(const struct via_target *target, struct string_list *arguments) {
    if (*target->user)
        string_list_format(arguments, "-l%s", target->user);
    string_list_add(arguments, "--");
    string_list_add(arguments, target->server);
}

/* `ssh -G` connects to nothing. If it fails, the tunnel itself will too, and say why. */
static void read_settings(struct tunnel *tunnel, const char *ssh, struct string_list *arguments) {
    AUTO_STRINGS struct string_list query = {0};
    AUTO_STRINGS struct string_list lines = {0};
    AUTO_BUFFER struct buffer printed = {0};
    string_list_add(&query, ssh);
    string_list_add(&query, "-G");
    add_destination(&tunnel->target, &query);
    if (program_read_output(&query, &tunnel->environment, SETTINGS_MS, &printed))
        string_list_split(&lines, buffer_text(&printed), "\n");
    struct authority *side = &tunnel->public_side;
    bool named = false;
    for (size_t i = 0; i < lines.count && !named; i++)
        named = text_starts_with(lines.items[i], "hostname ") &&
                authority_parse(lines.items[i] + strlen("hostname "), side);
    if (!named)
        text_store(side->host, sizeof side->host, tunnel->target.server);
    side->port = tunnel->target.port;
    /* An older ssh refuses this option. */
    if (string_list_has(&lines, "forkafterauthentication yes"))
        string_list_add(arguments, "-oForkAfterAuthentication=no");
}

/* Calls the tunnel as a peer would. Only this host's key can make that succeed. */
static CURLcode call_self(const struct tunnel *tunnel, struct ip_text *address) {
    AUTO_FREE char *url = host_url_make(tunnel->public_side.host, tunnel->public_side.port);
    CURL *curl = curl_easy_init();
    if (!curl)
        return CURLE_FAILED_INIT;
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CALL_MS);
    CURLcode code =
        pin_trust_only(curl, tunnel->task->pin) ? curl_easy_perform(curl) : CURLE_FAILED_INIT;
    const char *called = NULL;
    curl_easy_getinfo(curl, CURLINFO_PRIMARY_IP, &called);
    text_store(address->text, sizeof address->text, called ? called : "");
    curl_easy_cleanup(curl);
    return code;
}

static CURLcode prove(struct tunnel *tunnel) {
    struct way_task *task = tunnel->task;
    const struct authority *side = &tunnel->public_side;
    struct ip_text address;
    CURLcode code = call_self(tunnel, &address);
    way_set_url(task, side->host, side->port);
    if (code == CURLE_OK)
        way_succeed(
            task, address.text,
            "When the tunnel came up, this machine called that address and reached itself.");
    else if (code == CURLE_COULDNT_CONNECT)
        way_fail(task,
                 "Its sshd most likely has `GatewayPorts no`, the default. Put `GatewayPorts "
                 "clientspecified` in its /etc/ssh/sshd_config, and reload sshd. Else look at its "
                 "firewall.",
                 "The tunnel is up, but %s refuses calls to port %u.", side->host, side->port);
    else if (code == CURLE_OPERATION_TIMEDOUT || code == CURLE_COULDNT_RESOLVE_HOST)
        way_fail(task,
                 "Open that port in its firewall, and see that its sshd has `GatewayPorts "
                 "clientspecified`. If peers call it by another name, invite them with --url.",
                 "The tunnel is up, but %s does not answer on port %u.", side->host, side->port);
    else
        way_fail(task,
                 "Choose another port, and see that its sshd has `GatewayPorts clientspecified`.",
                 "The tunnel is up, but something else answers on port %u of %s.", side->port,
                 side->host);
    return code;
}

static void report_end(const struct tunnel *tunnel, const struct ssh_log *log) {
    struct way_task *task = tunnel->task;
    const char *login = tunnel->login;
    unsigned port = tunnel->target.port;
    AUTO_FREE char *again =
        text_format("`guestroom reach --via %s` then tries again at once.", task->setting);
    AUTO_FREE char *remedy = NULL;
    switch (log->trouble) {
    case SSH_LOGIN_REFUSED:
        remedy =
            text_format("`ssh %s` must work with no prompt: add a key with `ssh-copy-id %s`. A "
                        "service needs a key without a passphrase, or SSH_AUTH_SOCK. %s",
                        login, login, again);
        way_fail(task, remedy, "The login to %s is refused.", login);
        break;
    case SSH_SERVER_UNKNOWN:
        remedy = text_format("Run `ssh %s` once, and check and accept the key. %s", login, again);
        way_fail(task, remedy, "ssh does not know the key of %s.", tunnel->target.server);
        break;
    case SSH_SERVER_KEY_CHANGED:
        remedy = text_format("Someone may be posing as it; `ssh %s` says more.", login);
        way_fail(task, remedy, "The SSH key of %s has changed.", tunnel->target.server);
        break;
    case SSH_FORWARDING_FORBIDDEN:
        way_fail(task,
                 "Look at AllowTcpForwarding and PermitListen in its /etc/ssh/sshd_config, and at "
                 "the key's options in authorized_keys. Only root may take a port below 1024.",
                 "%s may not forward port %u.", login, port);
        break;
    case SSH_PORT_REFUSED:
        way_fail(task,
                 tunnel->was_up ? "The last tunnel may still hold it, until sshd finds it dead. "
                                  "`ClientAliveInterval 10` in sshd_config makes that quick."
                                : "Choose another port, or end what holds it there.",
                 "Port %u of %s is taken.", port, tunnel->target.server);
        break;
    default:
        remedy = text_format(
            "It is tried again by itself. If that goes on, see that `ssh %s` works.", login);
        way_fail(task, remedy, "The tunnel through %s is down (%s).", tunnel->target.server,
                 *log->last_words ? log->last_words : "ssh gave no reason");
    }
}

static void take_output(void *log, enum process_stream stream, const char *bytes, size_t size) {
    if (stream == PROCESS_STDERR)
        ssh_log_add(log, bytes, size);
}

/* Until ssh ends, or should be started anew. Returns whether the tunnel stood for a while. */
static bool watch(struct tunnel *tunnel, struct process *ssh, struct ssh_log *log) {
    struct way_task *task = tunnel->task;
    int64_t start = os_steady_ms();
    int64_t next_call_ms = 0;
    CURLcode proof = CURLE_AGAIN;
    task->was_used = false;
    for (int exit_code = 0; !task->stopping;) {
        bool ended = process_wait(ssh, WATCH_EVERY_MS, take_output, log, &exit_code);
        bool port_refused =
            log->trouble == SSH_PORT_REFUSED || log->trouble == SSH_FORWARDING_FORBIDDEN;
        int64_t age = os_steady_ms() - start;
        if (ended || port_refused || (!log->is_forwarding && age > LOGIN_MS)) {
            report_end(tunnel, log);
            return log->is_forwarding && age > LAST_RETRY_MS;
        }
        if (proof == CURLE_OK || !log->is_forwarding || os_steady_ms() < next_call_ms)
            continue;
        /* Peers may get through where this machine does not. */
        if (proof == CURLE_COULDNT_CONNECT && age > UNPROVEN_MS && !task->was_used)
            return true;
        proof = prove(tunnel);
        tunnel->was_up |= proof == CURLE_OK;
        next_call_ms = os_steady_ms() + CALL_EVERY_MS;
    }
    return false;
}

static bool run_ssh(struct tunnel *tunnel, struct ssh_log *log) {
    AUTO_STRINGS struct string_list folders = {0};
    program_add_path_folders(&folders);
    AUTO_FREE char *ssh = program_in_folders(&folders, "ssh");
    if (!ssh) {
        way_fail(tunnel->task, "Install OpenSSH's client.", "There is no ssh on PATH.");
        return false;
    }
    AUTO_STRINGS struct string_list arguments = {0};
    string_list_add(&arguments, ssh);
    string_list_split(&arguments, options, " ");
    read_settings(tunnel, ssh, &arguments);
    string_list_format(&arguments, "-R*:%u:%s:%u", tunnel->target.port, tunnel->task->listener.host,
                       tunnel->task->listener.port);
    add_destination(&tunnel->target, &arguments);

    const struct process_spec spec = {.arguments = &arguments, .environment = &tunnel->environment};
    struct process *process = NULL;
    AUTO_CLOSE int tether = -1;
    struct error err;
    bool worked = false;
    if (process_new(&process, &err) && tether_start(process, &spec, &tether, &err))
        worked = watch(tunnel, process, log);
    else
        way_fail(tunnel->task, "It is tried again by itself.", "ssh did not start: %s.",
                 err.message);
    process_free(process);
    return worked;
}

void tunnel_keep_open(struct way_task *task) {
    struct tunnel tunnel = {.task = task};
    struct error err;
    if (!via_target_parse(task->setting, &tunnel.target, &err)) {
        way_fail(task, "Set it again with `guestroom reach --via`.", "%s.", err.message);
        return;
    }
    const char *user = tunnel.target.user;
    tunnel.login = text_format("%s%s%s", user, *user ? "@" : "", tunnel.target.server);
    add_environment(&tunnel.environment);
    for (int64_t pause_ms = 0; way_pause(task, pause_ms);) {
        struct ssh_log log = {.port = tunnel.target.port};
        if (run_ssh(&tunnel, &log))
            pause_ms = 0;
        /* The call makes sshd write to the last tunnel, and so find out that it is dead. */
        if (log.trouble == SSH_PORT_REFUSED && tunnel.was_up && !task->stopping)
            call_self(&tunnel, &(struct ip_text){0});
        pause_ms = log.trouble == SSH_LOGIN_REFUSED
                       ? SMALLER(LARGER(2 * pause_ms, FIRST_LOGIN_RETRY_MS), LAST_LOGIN_RETRY_MS)
                       : SMALLER(LARGER(2 * pause_ms, FIRST_RETRY_MS), LAST_RETRY_MS);
    }
    string_list_free(&tunnel.environment);
    free(tunnel.login);
}
