#include "cli/invocation.h"

#include "base/file_system.h"
#include "base/os/system.h"
#include "base/text.h"
#include "cli/command_table.h"

/* Stands in until the command is named, so that --home may come first. */
static const struct command no_command = {.name = "guestroom"};

/* A prompt such as "-v is broken" is no flag, nor is "-" or a negative number. */
static bool looks_like_flag(const char *argument) {
    return argument[0] == '-' && !strchr("0123456789", argument[1]) &&
           strcspn(argument, " \n") >= strcspn(argument, "=");
}

/* Takes "--name", "--name=value" or "--name value", and leaves *cursor on the last of them. */
static bool read_flag(struct invocation *call, char *const **cursor, struct error *err) {
    const char *typed = text_equal(**cursor, "-h") ? "help" : **cursor + strspn(**cursor, "-");
    AUTO_FREE char *name = text_copy_part(typed, strcspn(typed, "="));
    const char *value = strchr(typed, '=') ? strchr(typed, '=') + 1 : NULL;
    const struct flag *flag = NULL;
    if (!call->command && !command_find_flag(&no_command, name, &flag, err))
        return error_set(err, ERROR_USAGE, "name a command before --%s; see `guestroom --help`",
                         name);
    if (call->command && !command_find_flag(call->command, name, &flag, err))
        return strlen(**cursor) == 2 &&
               error_set(err, ERROR_USAGE, "%s has no option %s; see `guestroom %s --help`",
                         call->command->name, **cursor, call->command->name);

    if (flag->value && !value && (*cursor)[1] && !text_starts_with((*cursor)[1], "--"))
        value = *++*cursor;
    if (flag->value && !value)
        return error_set(err, ERROR_USAGE, "--%s needs a value: --%s %s", flag->name, flag->name,
                         flag->value);
    if (!flag->value && value)
        return error_set(err, ERROR_USAGE, "--%s takes no value", flag->name);
    string_list_add(&call->flags, flag->name);
    string_list_add(&call->values, value ? value : "");
    /* It may hold a password, which a list of processes would show. */
    if (value && text_equal(flag->name, "database"))
        memset((char *)value, '*', strlen(value));
    return true;
}

/* Any other error would quote it, with its password. */
static bool is_stray_database(const struct invocation *call, const char *argument) {
    return (!call->command || call->command->side == SIDE_HOST) &&
           (text_starts_with(argument, "postgres://") ||
            text_starts_with(argument, "postgresql://"));
}

static bool check_operands(const struct invocation *call, struct error *err) {
    const struct command *command = call->command;
    if (call->operands.count < command->least_operands)
        return error_set(err, ERROR_USAGE, "too few arguments; the form is `guestroom %s %s`",
                         command->name, command->operands);
    if (call->operands.count > command->most_operands)
        return error_set(err, ERROR_USAGE,
                         "did not expect \"%s\"; the form is `guestroom %s %s`, with quotes around "
                         "what holds spaces; see `guestroom %s --help`",
                         call->operands.items[command->most_operands], command->name,
                         command->most_operands ? command->operands : "[OPTIONS]", command->name);
    return true;
}

static bool find_state(struct invocation *call, struct error *err) {
    const char *given = invocation_value(call, "home");
    if (given && *given == '\0')
        return error_set(err, ERROR_USAGE, "--home is empty; name a folder");
    given = given ? given : os_env("GUESTROOM_HOME");
    call->state = given ? path_with_slashes(given) : os_default_state_folder();
    return call->state || call->command->side == SIDE_OTHER ||
           error_set(err, ERROR_SYSTEM, "this user has no home folder; give --home DIR");
}

bool invocation_parse(struct invocation *call, char *const *arguments, struct error *err) {
    for (bool flags_over = false; *arguments; arguments++) {
        const char *argument = *arguments;
        if (!call->command && (text_equal(argument, "--version") || text_equal(argument, "-V"))) {
            call->wants_version = true;
        } else if (!flags_over && text_equal(argument, "--")) {
            flags_over = true;
        } else if (!flags_over && looks_like_flag(argument)) {
            if (!read_flag(call, &arguments, err))
                return false;
        } else if (is_stray_database(call, argument)) {
            return error_set(err, ERROR_USAGE, "give the database's URL as --database URL");
        } else if (call->command) {
            string_list_add(&call->operands, argument);
        } else if (!command_find(call->commands, argument, &call->command, err)) {
            return false;
        }
    }
    if (!call->command || invocation_has(call, "help"))
        return true;
    return check_operands(call, err) && find_state(call, err);
}

void invocation_free(struct invocation *call) {
    string_list_free(&call->operands);
    string_list_free(&call->flags);
    string_list_free(&call->values);
    free(call->state);
    *call = (struct invocation){0};
}

const struct command *const *invocation_commands(const struct invocation *call) {
    return call->commands;
}

const struct string_list *invocation_operands(const struct invocation *call) {
    return &call->operands;
}

const char *invocation_operand(const struct invocation *call, size_t index) {
    return index < call->operands.count ? call->operands.items[index] : NULL;
}

bool invocation_has(const struct invocation *call, const char *flag) {
    return string_list_has(&call->flags, flag);
}

const char *invocation_value(const struct invocation *call, const char *flag) {
    for (size_t i = call->flags.count; i-- > 0;)
        if (text_equal(call->flags.items[i], flag))
            return call->values.items[i];
    return NULL;
}

void invocation_values(const struct invocation *call, const char *flag, struct string_list *out) {
    for (size_t i = 0; i < call->flags.count; i++)
        if (text_equal(call->flags.items[i], flag))
            string_list_add(out, call->values.items[i]);
}

const char *invocation_state(const struct invocation *call) {
    return call->state;
}

void invocation_set_exit_code(struct invocation *call, int code) {
    call->exit_code = code;
}
