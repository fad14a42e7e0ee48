/* Completion scripts for bash, zsh and fish. */
#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "cli/command_table.h"
#include "cli/help.h"

static bool takes_file(const struct flag *flag) {
    return text_equal(flag->value, "FILE") || text_equal(flag->value, "PATH");
}

static bool takes_paths(const struct command *command) {
    return command->operands && strstr(command->operands, "PATH");
}

static bool takes_folder(const struct flag *flag) {
    return text_equal(flag->value, "DIR");
}

/* "on|off" offers "on off"; a value such as "NAME" or "ADDR:PORT|off" offers its lower-case words.
 */
static char *offered_words(const struct flag *flag) {
    AUTO_STRINGS struct string_list parts = {0};
    AUTO_STRINGS struct string_list words = {0};
    string_list_split(&parts, flag->value, "|");
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i][strspn(parts.items[i], "abcdefghijklmnopqrstuvwxyz")] == '\0')
            string_list_add(&words, parts.items[i]);
    return string_list_join(&words, " ");
}

/* For use between single quotes, with a backslash before each of `special`. */
static char *quoted(const char *text, const char *special) {
    struct buffer out = {0};
    for (; *text; text++) {
        if (strchr(special, *text))
            buffer_add_byte(&out, '\\');
        if (*text == '\'')
            buffer_add_text(&out, "'\\'");
        buffer_add_byte(&out, *text);
    }
    return buffer_take(&out);
}

static void bash_command(const struct command *command) {
    AUTO_BUFFER struct buffer names = {0};
    printf("    %s)\n        case $previous in\n", command->name);
    for (size_t i = 0; command_flag_at(command, i); i++) {
        const struct flag *flag = command_flag_at(command, i);
        buffer_format(&names, " --%s", flag->name);
        AUTO_FREE char *words = flag->value ? offered_words(flag) : NULL;
        if (takes_file(flag) || takes_folder(flag))
            printf("        --%s) compopt -o default; return ;;\n", flag->name);
        else if (words)
            printf("        --%s) words='%s' ;;\n", flag->name, words);
    }
    printf("        *) %swords='%s%s' ;;\n        esac ;;\n",
           takes_paths(command) ? "compopt -o default 2>/dev/null; " : "",
           command->choices ? command->choices : "", buffer_text(&names));
}

static void print_bash(const struct command *const *commands) {
    puts("_guestroom() {\n"
         "    local previous=${COMP_WORDS[COMP_CWORD - 1]} command=${COMP_WORDS[1]} words=\n"
         "    ((COMP_CWORD > 1)) || command=\n"
         "    case $command in");
    for (size_t i = 0; commands[i]; i++)
        bash_command(commands[i]);
    fputs("    '') words='--help --version", stdout);
    for (size_t i = 0; commands[i]; i++)
        printf(" %s", commands[i]->name);
    puts("' ;;\n"
         "    esac\n"
         "    read -r -d '' -a COMPREPLY < <(compgen -W \"$words\" -- "
         "\"${COMP_WORDS[COMP_CWORD]}\")\n"
         "    return 0\n"
         "}\n"
         "complete -F _guestroom guestroom");
}

static void zsh_flag(const struct flag *flag) {
    AUTO_FREE char *help = quoted(flag->help, "[]:\\");
    printf(" \\\n        '*--%s[%s]", flag->name, help);
    AUTO_FREE char *words = flag->value ? offered_words(flag) : NULL;
    if (takes_file(flag) || takes_folder(flag))
        printf(":path:_files%s", takes_folder(flag) ? " -/" : "");
    else if (words)
        printf(":value:(%s)", words);
    putchar('\'');
}

static void print_zsh(const struct command *const *commands) {
    puts("#compdef guestroom\n\n_guestroom() {\n    local -a known=(");
    for (size_t i = 0; commands[i]; i++) {
        AUTO_FREE char *summary = quoted(commands[i]->summary, "");
        printf("        '%s:%s'\n", commands[i]->name, summary);
    }
    puts("    )\n"
         "    if ((CURRENT == 2)); then _describe command known; return; fi\n"
         "    shift words; ((CURRENT--))\n"
         "    case $words[1] in");
    for (size_t i = 0; commands[i]; i++) {
        const struct command *command = commands[i];
        printf("    %s) _arguments", command->name);
        for (size_t j = 0; command_flag_at(command, j); j++)
            zsh_flag(command_flag_at(command, j));
        if (takes_paths(command))
            printf(" \\\n        '*:path:_files' ;;\n");
        else
            printf(" \\\n        '*:argument:(%s)' ;;\n", command->choices ? command->choices : "");
    }
    puts("    esac\n}\n\n"
         "if [[ $funcstack[1] == _guestroom ]]; then _guestroom \"$@\"\n"
         "else compdef _guestroom guestroom; fi");
}

static void fish_flag(const struct command *command, const struct flag *flag) {
    AUTO_FREE char *help = quoted(flag->help, "\\");
    printf("complete -c guestroom -n '__guestroom_is %s' -l %s -d '%s'", command->name, flag->name,
           help);
    AUTO_FREE char *words = flag->value ? offered_words(flag) : NULL;
    if (takes_file(flag) || takes_folder(flag))
        fputs(" -r -F", stdout);
    else if (words)
        printf(" -x -a '%s'", words);
    putchar('\n');
}

static void print_fish(const struct command *const *commands) {
    puts("function __guestroom_is\n"
         "    set -l words (commandline -opc)\n"
         "    test \"$words[2]\" = $argv[1]\n"
         "end\n\n"
         "complete -c guestroom -f");
    for (size_t i = 0; commands[i]; i++) {
        const struct command *command = commands[i];
        AUTO_FREE char *summary = quoted(command->summary, "\\");
        printf("complete -c guestroom -n __fish_use_subcommand -a %s -d '%s'\n", command->name,
               summary);
        if (takes_paths(command))
            printf("complete -c guestroom -n '__guestroom_is %s' -F\n", command->name);
        if (command->choices)
            printf("complete -c guestroom -n '__guestroom_is %s' -a '%s'\n", command->name,
                   command->choices);
        for (size_t j = 0; command_flag_at(command, j); j++)
            fish_flag(command, command_flag_at(command, j));
    }
}

static bool run_completions(struct invocation *call, struct error *err) {
    static const struct {
        const char *name;
        void (*print)(const struct command *const *commands);
    } shells[] = {{"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};

    for (size_t i = 0; i < COUNT_OF(shells); i++)
        if (text_equal_any_case(invocation_operand(call, 0), shells[i].name)) {
            shells[i].print(invocation_commands(call));
            return true;
        }
    return error_set(err, ERROR_USAGE,
                     "there are no completions for \"%s\"; name bash, zsh or fish",
                     invocation_operand(call, 0));
}

const struct command completions_command = {
    .name = "completions",
    .side = SIDE_OTHER,
    .operands = "SHELL",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Print tab completions for bash, zsh or fish",
    .details = "Packages install them. Otherwise add one line to your shell's start-up file:\n"
               "  eval \"$(guestroom completions bash)\"\n"
               "  eval \"$(guestroom completions zsh)\"\n"
               "  guestroom completions fish | source",
    .choices = "bash zsh fish",
    .run = run_completions,
};
