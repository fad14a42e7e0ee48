/* The man page, in roff. */
#include "cli/command_table.h"
#include "cli/help.h"

#include <ctype.h>

static const char opening[] =
    ".SH SYNOPSIS\n"
    ".B guestroom\n"
    ".I COMMAND\n"
    ".RI [ OPTIONS ]\n"
    ".SH DESCRIPTION\n"
    "A host lends AI coding agents and model APIs to the peers it has invited.\n"
    "A peer uploads a project; the host runs the agent on it in a jail, and returns the edits\n"
    "with a report of how the run was isolated.\n"
    ".PP\n"
    "Every command takes\n"
    ".B \\-\\-help\n"
    "and\n"
    ".BI \\-\\-home \" DIR\"\\fR.\n";

static const char closing[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B GUESTROOM_HOME\n"
    "The state folder. By default it is ~/.local/state/guestroom, on macOS\n"
    "~/Library/Application Support/guestroom, and on Windows %LOCALAPPDATA%\\eguestroom.\n"
    ".TP\n.B GUESTROOM_DATABASE\n"
    "The URL of a pool's PostgreSQL database, for the host's commands.\n"
    ".TP\n.BR GUESTROOM_SECRET_FILE \", \" GUESTROOM_SECRET\n"
    "The file that holds the pool's secret, or the secret itself.\n"
    ".TP\n.B GUESTROOM_BWRAP\n"
    "Another bubblewrap program to make jails with.\n"
    ".TP\n.B NO_COLOR\n"
    "Turns colour off.\n"
    ".SH EXIT STATUS\n"
    "0 when done, 1 on failure, 2 for a wrong command line.\n"
    ".SH SEE ALSO\n"
    ".BR bwrap (1),\n"
    ".BR curl (1)\n";

static void put_escaped(const char *text, size_t length) {
    fputs("\\&", stdout);
    for (size_t i = 0; i < length; i++)
        if (text[i] == '\\' || text[i] == '-')
            fputs(text[i] == '-' ? "\\-" : "\\e", stdout);
        else if (text[i] == '\'' || text[i] == '`')
            fputs(text[i] == '`' ? "\\(ga" : "\\(aq", stdout);
        else
            putchar(text[i]);
}

static void put_words(const char *font, const char *text) {
    fputs(font, stdout);
    put_escaped(text, strlen(text));
    fputs("\\fR", stdout);
}

/* Each line is a paragraph; an indented one is an example, which is not refilled. */
static void put_details(const char *text) {
    for (bool in_example = false; *text; text += strspn(text, "\n")) {
        if (!in_example || *text != ' ')
            puts(".PP");
        in_example = *text == ' ';
        size_t length = strcspn(text, "\n");
        fputs(in_example ? ".nf\n" : "", stdout);
        put_escaped(text, length);
        puts(in_example ? "\n.fi" : "");
        text += length;
    }
}

static void put_section(const char *title) {
    fputs(".SH ", stdout);
    for (; *title; title++)
        putchar(toupper((unsigned char)*title));
    putchar('\n');
}

static void put_command(const struct command *command) {
    printf(".SS guestroom %s ", command->name);
    put_words("\\fI", command->operands ? command->operands : "");
    putchar('\n');
    put_words("", command->summary);
    puts(".");
    put_details(command->details ? command->details : "");
    for (const struct flag *flag = command->flags; flag && flag->name; flag++) {
        fputs(".TP\n", stdout);
        put_words("\\fB\\-\\-", flag->name);
        put_words(flag->value ? " \\fI" : "", flag->value ? flag->value : "");
        putchar('\n');
        put_words("", flag->help);
        puts(".");
    }
}

static bool run_manual(struct invocation *call, struct error *err) {
    (void)err;
    const struct command *const *commands = invocation_commands(call);
    printf(".TH GUESTROOM 1 \"\" \"guestroom %s\" \"User Commands\"\n", GUESTROOM_VERSION);
    printf(".nh\n.ad l\n.SH NAME\nguestroom \\- %s\n%s", PROGRAM_SUMMARY, opening);
    for (size_t i = 0; commands[i]; i++) {
        if (i == 0 || commands[i]->side != commands[i - 1]->side)
            put_section(side_title(commands[i]->side));
        put_command(commands[i]);
    }
    fputs(closing, stdout);
    return true;
}

const struct command manual_command = {
    .name = "manual",
    .side = SIDE_OTHER,
    .summary = "Print the man page",
    .details = "To read it without installing it:\n  guestroom manual | man -l -",
    .run = run_manual,
};
