#include "cli/help.h"

#include "base/text.h"
#include "cli/command_table.h"
#include "cli/terminal/table.h"

static void print_side(const struct command *const *commands, FILE *stream, enum side side) {
    AUTO_TABLE struct table table = {.indent = 2};
    for (size_t i = 0; commands[i]; i++)
        if (commands[i]->side == side) {
            table_cell(&table, STYLE_ACCENT, "%-11s", commands[i]->name);
            table_cell(&table, STYLE_PLAIN, "%s", commands[i]->summary);
            table_end_row(&table);
        }
    output_print(stream, STYLE_BOLD, "\n%s\n", side_title(side));
    table_print(&table, stream);
}

void help_print_overview(const struct command *const *commands, FILE *stream) {
    output_paragraph(stream, STYLE_PLAIN, 0, "guestroom: " PROGRAM_SUMMARY);
    output_print(stream, STYLE_PLAIN, "\nUsage: guestroom COMMAND [OPTIONS]\n");
    for (enum side side = SIDE_HOST; side <= SIDE_OTHER; side++)
        print_side(commands, stream, side);
    output_print(stream, STYLE_PLAIN, "\n");
    output_paragraph(stream, STYLE_PLAIN, 0,
                     "To lend, start with `guestroom share`; to borrow, with `guestroom join`.\n"
                     "Every command has --help, and `guestroom --version` gives the version.");
}

void help_print_command(const struct command *command) {
    output_paragraph(stdout, STYLE_PLAIN, 0, command->summary);
    output_line("\nUsage: guestroom %s [OPTIONS]%s%s", command->name,
                text_is_empty(command->operands) ? "" : " ",
                command->operands ? command->operands : "");
    if (command->details) {
        output_line("%s", "");
        output_paragraph(stdout, STYLE_PLAIN, 0, command->details);
    }

    AUTO_TABLE struct table table = {.indent = 2};
    for (size_t i = 0; command_flag_at(command, i); i++) {
        const struct flag *flag = command_flag_at(command, i);
        table_cell(&table, STYLE_ACCENT, "--%s %s", flag->name, flag->value ? flag->value : "");
        table_cell(&table, STYLE_PLAIN, "%s", flag->help);
        table_end_row(&table);
    }
    output_print(stdout, STYLE_BOLD, "\nOptions\n");
    table_print(&table, stdout);
}

static bool run_help(struct invocation *call, struct error *err) {
    const struct command *const *commands = invocation_commands(call);
    const struct command *command = NULL;
    if (invocation_operand(call, 0) &&
        !command_find(commands, invocation_operand(call, 0), &command, err))
        return false;
    if (command)
        help_print_command(command);
    else
        help_print_overview(commands, stdout);
    return true;
}

const struct command help_command = {
    .name = "help",
    .side = SIDE_OTHER,
    .operands = "[COMMAND]",
    .most_operands = 1,
    .summary = "Explain a command",
    .run = run_help,
};
