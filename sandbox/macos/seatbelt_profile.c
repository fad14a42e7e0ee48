#include "sandbox/macos/seatbelt_profile.h"

#include "base/buffer.h"
#include "sandbox/options.h"
#include "sandbox/paths.h"

/* In a profile, a later rule wins over an earlier one. */

/* No rule names a service of the Keychain, or lets the environment of other processes be read. */
static const char basics[] =
    "(version 1)\n"
    "(deny default)\n"
    "(allow process-fork)\n"
    "(allow signal process-info* (target same-sandbox))\n"
    "(allow sysctl-read (sysctl-name-prefix \"hw.\") (sysctl-name-prefix \"machdep.cpu.\")\n"
    "  (sysctl-name-prefix \"kern.os\") (sysctl-name-prefix \"kern.max\")\n"
    "  (sysctl-name \"kern.argmax\" \"kern.boottime\" \"kern.hostname\" \"kern.ngroups\"\n"
    "    \"kern.secure_kernel\" \"kern.usrstack64\" \"kern.version\" \"sysctl.proc_cputype\"\n"
    "    \"sysctl.proc_translated\" \"vm.loadavg\"))\n"
    "(allow ipc-posix-sem)\n"
    "(allow mach-lookup (global-name \"com.apple.system.opendirectoryd.libinfo\")\n"
    "  (global-name \"com.apple.trustd.agent\"))\n"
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

/* Only terminals that the sandbox itself opens: the user's own stay closed. */
static const char shell_rules[] =
    "(allow process-exec)\n"
    "(allow pseudo-tty)\n"
    "(allow file-read* file-write* file-ioctl (literal \"/dev/ptmx\"))\n"
    "(allow file-read* file-write* file-ioctl\n"
    "  (require-all (regex #\"^/dev/ttys[0-9]+\") (extension \"com.apple.sandbox.pty\")))\n";

/* getcwd and realpath walk the parents of a folder. The two fcntl commands would change a file
 * through a descriptor that is open for reading. */
static const char closing[] = "(allow file-read-metadata)\n"
                              "(deny system-fcntl (fcntl-command 80 110))\n";

struct profile {
    struct buffer text;
    /* -DNAME=PATH */
    struct string_list parameters;
};

/* Adds (RULE (subpath …)) for one path. */
static void add_rule(struct profile *profile, const char *rule, const char *path) {
    size_t number = profile->parameters.count;
    string_list_format(&profile->parameters, "-DPATH%zu=%s", number, path);
    buffer_format(&profile->text, "(%s (subpath (param \"PATH%zu\")))\n", rule, number);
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

    bool edits = spec->policy->on[CONTROL_EDITS];
    add_rule(profile, edits ? "allow file-read* file-write*" : "allow file-read*", spec->project);
    add_rule(profile, "allow file-read* file-write*", spec->home);
    add_rule(profile, "allow file-read* file-write*", spec->scratch);
}

/* "remote", since a "local" rule would match every outgoing connection. */
static void add_network_rules(struct profile *profile, const struct seatbelt_spec *spec) {
    buffer_format(&profile->text, "(allow network-outbound (remote ip \"localhost:%u\"))\n",
                  spec->gateway_port);
    buffer_add_text(&profile->text, "(allow system-socket (socket-domain AF_UNIX))\n");
    add_rule(profile, "allow network-bind network-inbound network-outbound", spec->scratch);
}

void seatbelt_command(const struct seatbelt_spec *spec, struct string_list *out) {
    struct profile profile = {0};
    buffer_add_text(&profile.text, basics);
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
