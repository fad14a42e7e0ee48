#include "cli/command_table.h"

#include "base/memory.h"
#include "base/spelling.h"
#include "base/text.h"

static const struct flag common_flags[] = {
    {"home", "DIR", "Keep guestroom's state here (or set GUESTROOM_HOME)"},
    {"help", NULL, "Show this help"},
};

static const struct flag host_flags[] = {
    {"database", "URL", "Join the pool in this PostgreSQL database (or set GUESTROOM_DATABASE)"},
    {"secret-file", "FILE", "The pool's secret (or set GUESTROOM_SECRET_FILE or GUESTROOM_SECRET)"},
};

const struct flag *command_flag_at(const struct command *command, size_t index) {
    for (const struct flag *flag = command->flags; flag && flag->name; flag++)
        if (index-- == 0)
            return flag;
    for (size_t i = 0; command->side == SIDE_HOST && i < COUNT_OF(host_flags); i++)
        if (index-- == 0)
            return &host_flags[i];
    return index < COUNT_OF(common_flags) ? &common_flags[index] : NULL;
}

bool command_find(const struct command *const *commands, const char *name,
                  const struct command **out, struct error *err) {
    AUTO_STRINGS struct string_list names = {0};
    for (size_t i = 0; commands[i]; i++) {
        if (text_equal(commands[i]->name, name)) {
            *out = commands[i];
            return true;
        }
        string_list_add(&names, commands[i]->name);
    }
    const char *guess = spelling_nearest(name, &names);
    if (guess)
        return error_set(err, ERROR_USAGE, "there is no command \"%s\"; did you mean \"%s\"?", name,
                         guess);
    return error_set(err, ERROR_USAGE, "there is no command \"%s\"; see `guestroom --help`", name);
}

bool command_find_flag(const struct command *command, const char *name, const struct flag **out,
                       struct error *err) {
    AUTO_STRINGS struct string_list names = {0};
    for (size_t i = 0; command_flag_at(command, i); i++) {
        const struct flag *flag = command_flag_at(command, i);
        /* As in git. */
        bool is_short_form = text_equal(name, "p") && text_equal(flag->name, "patch");
        if (is_short_form || text_equal_loosely(flag->name, name)) {
            *out = flag;
            return true;
        }
        string_list_add(&names, flag->name);
    }
    const char *guess = spelling_nearest(name, &names);
    if (guess)
        return error_set(err, ERROR_USAGE, "%s has no option --%s; did you mean --%s?",
                         command->name, name, guess);
    return error_set(err, ERROR_USAGE, "%s has no option --%s; see `guestroom %s --help`",
                     command->name, name, command->name);
}

const char *side_title(enum side side) {
    static const char *const titles[] = {
        [SIDE_HOST] = "Lending your models",
        [SIDE_PEER] = "Using someone else's",
        [SIDE_OTHER] = "Other commands",
    };
    return titles[side];
}
