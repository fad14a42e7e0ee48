#include "sandbox/macos/seatbelt_profile.h"

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/memory.h"
#include "base/text.h"
#include "sandbox/options.h"
#include "sandbox/paths.h"

/* In a profile, a later rule wins over an earlier one. */

/* "deny default" leaves out process-info* and nvram*. The first, like a broad sysctl-read, would
 * give away the environment of the user's other programs. */
static const char basics[] =
    "(version 1)\n"
    "(deny default)\n"
    "(deny process-info* nvram*)\n"
    "(allow process-fork)\n"
    "(allow signal process-info* (target self) (target same-sandbox))\n"
    "(allow sysctl-read (sysctl-name-prefix \"hw.\") (sysctl-name-prefix \"machdep.cpu.\")\n"
    "  (sysctl-name-prefix \"kern.os\") (sysctl-name-prefix \"kern.max\")\n"
    "  (sysctl-name-prefix \"kern.tcsm_\") (sysctl-name-prefix \"net.routetable.\")\n"
    "  (sysctl-name \"kern.argmax\" \"kern.boottime\" \"kern.hostname\" \"kern.ngroups\"\n"
    "    \"kern.secure_kernel\" \"kern.usrstack64\" \"kern.version\" \"sysctl.proc_cputype\"\n"
    "    \"machdep.ptrauth_enabled\" \"security.mac.lockdown_mode_state\"\n"
    "    \"sysctl.proc_translated\" \"vm.loadavg\"))\n"
    "(allow sysctl-write (sysctl-name \"kern.grade_cputype\" \"kern.tcsm_enable\"))\n"
    "(allow ipc-posix-sem)\n"
    "(allow file-write-data file-ioctl (literal \"/dev/null\") (literal \"/dev/zero\")\n"
    "  (literal \"/dev/dtracehelper\") (subpath \"/dev/fd\"))\n"
    "(allow file-read*)\n"
    "(deny file-read* (subpath \"/Users\") (subpath \"/Volumes\") (subpath \"/Network\")\n"
    "  (subpath \"/System/Volumes/Data/Users\") (subpath \"/Library/Keychains\")\n"
    "  (subpath \"/private/tmp\") (subpath \"/private/var/tmp\") (subpath \"/private/var/root\")\n"
    "  (subpath \"/private/var/folders\") (subpath \"/private/var/log\")\n"
    "  (subpath \"/private/etc/ssh\") (subpath \"/opt/homebrew/var\") (subpath "
    "\"/usr/local/var\")\n"
    "  (regex #\"^/dev/ttys\"))\n";

/* Codex stops without configd and its managed preferences. Other programs' preferences stay closed,
 * as does the Keychain. So do dirhelper and the membership service: without them confstr, and with
 * it mktemp, takes TMPDIR for the temp folder in place of the user's own. */
static const char services[] =
    "(allow mach-lookup (global-name \"com.apple.system.opendirectoryd.libinfo\")\n"
    "  (global-name \"com.apple.SystemConfiguration.configd\")\n"
    "  (global-name \"com.apple.cfprefsd.daemon\") (global-name \"com.apple.cfprefsd.agent\")\n"
    "  (local-name \"com.apple.cfprefsd.agent\"))\n"
    "(allow ipc-posix-shm-read* (ipc-posix-name-prefix \"apple.cfprefs.\"))\n"
    "(allow user-preference-read (preference-domain \"kCFPreferencesAnyApplication\")\n"
    "  (preference-domain \"com.openai.codex\"))\n";

/* Go programs need it for TLS. It fetches the addresses that a certificate names, past the gateway,
 * so a shell that has no host to reach goes without. */
static const char trust_service[] =
    "(allow mach-lookup (global-name \"com.apple.trustd.agent\"))\n";

/* Only terminals that the sandbox itself opens: the user's own stay closed. */
static const char shell_rules[] =
    "(allow process-exec)\n"
    "(allow pseudo-tty)\n"
    "(allow file-read* file-write* file-ioctl (literal \"/dev/ptmx\"))\n"
    "(allow file-read* file-write* file-ioctl\n"
    "  (require-all (regex #\"^/dev/ttys[0-9]+\") (extension \"com.apple.sandbox.pty\")))\n";

/* getcwd and realpath walk the parents of a folder. The two fcntl commands would change a file
 * through a descriptor that is open for reading. A file's flags can forbid its removal. */
static const char closing[] = "(allow file-read-metadata)\n"
                              "(deny file-write-flags file-write-setugid)\n"
                              "(deny system-fcntl (fcntl-command 80 110))\n";

struct profile {
    struct buffer text;
    /* -DNAME=PATH */
    struct string_list parameters;
};

static void add_filtered(struct profile *profile, const char *rule, const char *filter,
                         const char *path) {
    size_t number = profile->parameters.count;
    string_list_format(&profile->parameters, "-DPATH%zu=%s", number, path);
    buffer_format(&profile->text, "(%s (%s (param \"PATH%zu\")))\n", rule, filter, number);
}

/* For the path and all below it. */
static void add_rule(struct profile *profile, const char *rule, const char *path) {
    add_filtered(profile, rule, "subpath", path);
}

/* Bun opens each of them, and stops if it can't. That shows the names in them and no more. */
static void allow_listing_parents(struct profile *profile, const char *folder) {
    AUTO_FREE char *parent = text_copy(folder);
    for (char *slash; (slash = strrchr(parent, '/')) && slash != parent;) {
        *slash = '\0';
        add_filtered(profile, "allow file-read-data", "literal", parent);
    }
}

static void allow_reading(struct profile *profile, const struct string_list *paths) {
    for (size_t i = 0; i < paths->count; i++)
        add_rule(profile, "allow file-read*", paths->items[i]);
}

/* Denies the folder even if it lies in one of the agent's, then lets those that lie in it back. */
static void hide(struct profile *profile, const char *folder, const struct string_list *shown) {
    add_rule(profile, "deny file-read*", folder);
    for (size_t i = 0; i < shown->count; i++)
        if (path_is_within(shown->items[i], folder) && !text_equal(shown->items[i], folder))
            add_rule(profile, "allow file-read*", shown->items[i]);
}

static void add_file_rules(struct profile *profile, const struct seatbelt_spec *spec) {
    AUTO_STRINGS struct string_list shown = {0};
    string_list_add_all(&shown, spec->readable);
    string_list_add_all(&shown, spec->programs);
    allow_reading(profile, &shown);
    if (spec->user_home && !text_equal(spec->user_home, "/"))
        hide(profile, spec->user_home, &shown);
    hide(profile, spec->state, &shown);
    for (size_t i = 0; i < spec->hidden->count; i++)
        add_rule(profile, "deny file-read*", spec->hidden->items[i]);

    bool edits = spec->policy->on[CONTROL_EDITS];
    add_rule(profile, edits ? "allow file-read* file-write*" : "allow file-read*", spec->project);
    add_rule(profile, "allow file-read* file-write*", spec->home);
    add_rule(profile, "allow file-read* file-write*", spec->scratch);
    allow_listing_parents(profile, spec->project);

    /* Or the program could put a link in a folder's place, for the host to follow. */
    const char *const folders[] = {spec->project, spec->home, spec->scratch};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        add_filtered(profile, "deny file-write-unlink", "literal", folders[i]);
}

/* "remote", since a "local" rule would match every outgoing connection. */
static void add_network_rules(struct profile *profile, const struct seatbelt_spec *spec) {
    buffer_format(&profile->text, "(allow network-outbound (remote ip \"localhost:%u\"))\n",
                  spec->gateway_port);
    const struct policy *policy = spec->policy;
    if (policy->on[CONTROL_NETWORK] || policy->allowed_hosts.count > 0 ||
        !policy->on[CONTROL_SHELL])
        buffer_add_text(&profile->text, trust_service);
    buffer_add_text(&profile->text, "(allow system-socket (socket-domain AF_UNIX))\n");
    add_rule(profile, "allow network-bind network-inbound network-outbound", spec->scratch);
}

void seatbelt_command(const struct seatbelt_spec *spec, struct string_list *out) {
    struct profile profile = {0};
    buffer_add_text(&profile.text, basics);
    buffer_add_text(&profile.text, services);
    add_file_rules(&profile, spec);
    add_network_rules(&profile, spec);
    if (spec->policy->on[CONTROL_SHELL])
        buffer_add_text(&profile.text, shell_rules);
    else
        for (size_t i = 0; i < spec->programs->count; i++)
            add_rule(&profile, "allow process-exec", spec->programs->items[i]);
    buffer_add_text(&profile.text, closing);

    ADD_WORDS(out, SANDBOX_EXEC, "-p", buffer_text(&profile.text));
    string_list_add_all(out, &profile.parameters);
    string_list_add(out, "--");
    string_list_add_all(out, spec->arguments);
    buffer_free(&profile.text);
    string_list_free(&profile.parameters);
}
