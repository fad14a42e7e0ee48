#include "sandbox/toolchains/toolchains.h"

#include "base/file.h"
#include "base/file_system.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "sandbox/paths.h"
#include "sandbox/toolchains/kinds_internal.h"

/* These hold the host's secrets or sockets, or the jail has its own. */
static const char *const system_folders[] = {"/etc", "/proc",    "/sys",  "/dev",
                                             "/run", "/project", "/guest"};

char *toolchain_full_path(const char *typed) {
    AUTO_FREE char *path = path_with_slashes(typed);
    AUTO_FREE char *home = os_user_home();
    if (home && (text_equal(path, "~") || text_starts_with(path, "~/"))) {
        AUTO_FREE char *below = text_format("%s%s", home, path + 1);
        text_replace(&path, below);
    }
    char *real = os_real_path(path);
    if (real)
        return real;
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = '\0';
    AUTO_FREE char *parent = path_parent(path);
    if (!*path || text_equal(parent, path))
        return STEAL(path);
    AUTO_FREE char *real_parent = toolchain_full_path(parent);
    return path_join(real_parent, path_name(path));
}

/* Why the folder can't be lent, as the end of a sentence about it; NULL if it can. */
static const char *objection(const char *folder, const char *state) {
    AUTO_FREE char *real = os_real_path(folder);
    AUTO_FREE char *home = toolchain_full_path("~");
    AUTO_FREE char *real_state = toolchain_full_path(state);
    struct file_stamp stamp;
    if (!real || !os_stat(real, &stamp))
        return "does not exist, or can't be reached";
    if (stamp.kind != FILE_FOLDER)
        return "is not a folder";
    if (text_ends_with(real, "/"))
        return "is the whole file system";
    if (path_is_within(home, real))
        return "is or holds the home folder";
    if (path_is_within(real_state, real) || path_is_within(real, real_state))
        return "is, holds or lies in guestroom's state folder";
    for (size_t i = 0; i < COUNT_OF(system_folders); i++)
        if (path_is_within(real, system_folders[i]) || text_equal(real, "/tmp"))
            return "lies where the jail has files of its own";
    if (strchr(real, text_equal(os_name(), "windows") ? ';' : ':'))
        return "has a name that a PATH can't hold";
    return NULL;
}

bool toolchains_check_change(json_t *change, const json_t *layer, const char *state,
                             struct error *err) {
    json_t *tools = json_object_get(change, "tools");
    AUTO_STRINGS struct string_list before = {0};
    json_get_strings(layer, "tools", &before);
    for (size_t i = 0; i < json_array_size(tools); i++) {
        const char *typed = json_string_value(json_array_get(tools, i));
        if (text_is_empty(typed))
            return error_set(err, ERROR_USAGE, "a tool is named by its folder");
        if (string_list_has(&before, typed))
            continue;
        AUTO_FREE char *folder = toolchain_full_path(typed);
        const char *why = objection(folder, state);
        if (why)
            return error_set(err, ERROR_USAGE,
                             "cannot lend %s: it %s; name the toolchain's own folder, the one "
                             "that holds its bin",
                             folder, why);
        json_array_set_new(tools, i, json_text(folder));
    }
    if (json_is_array(tools) && json_array_size(tools) == 0)
        json_object_set_new(change, "tools", json_null());
    return true;
}

static const char *name_of(const char *folder) {
    const char *known = toolchain_kind_of(folder)->name;
    return known ? known : path_name(folder);
}

static char *companion_of(const char *folder, const char *state) {
    AUTO_STRINGS struct string_list found = {0};
    toolchain_match(folder, toolchain_kind_of(folder)->companions, &found);
    return found.count > 0 && !objection(found.items[0], state) ? os_real_path(found.items[0])
                                                                : NULL;
}

static bool stands_for(const struct string_list *folders, const char *folder, const char *state) {
    for (size_t i = 0; i < folders->count; i++) {
        AUTO_FREE char *companion = companion_of(folders->items[i], state);
        if (path_is_within(folder, folders->items[i]) || text_equal(folder, companion))
            return true;
    }
    return false;
}

void toolchains_find(const char *state, struct string_list *folders) {
    for (const struct toolchain_kind *kind = toolchain_kinds; kind->name; kind++) {
        AUTO_STRINGS struct string_list places = {0};
        toolchain_match("", kind->places, &places);
        for (size_t i = 0; i < places.count; i++) {
            AUTO_FREE char *folder = toolchain_full_path(places.items[i]);
            if (toolchain_kind_of(folder) == kind && !objection(folder, state) &&
                !stands_for(folders, folder, state))
                string_list_add(folders, folder);
        }
    }
}

/* Where the places that a kind's variables name are. */
struct places {
    const char *folder;
    const char *companion;
    const char *home;
};

static void add_variable(const char *pattern, const struct places *places,
                         struct string_list *out) {
    const char *open = strchr(pattern, '{');
    if (!open) {
        string_list_add(out, pattern);
        return;
    }
    const char *base = text_starts_with(open, "{home}")     ? places->home
                       : text_starts_with(open, "{folder}") ? places->folder
                                                            : places->companion;
    AUTO_FREE char *value = base ? text_format("%s%s", base, strchr(open, '}') + 1) : NULL;
    if (value && (base == places->home || file_exists(value)))
        string_list_format(out, "%.*s%s", (int)(open - pattern), pattern, value);
}

static void add_programs(const struct toolchain_kind *kind, const struct places *places,
                         struct string_list *out) {
    AUTO_FREE char *chosen =
        text_equal(kind->programs, "{default}")     ? toolchain_nvm_default(places->folder)
        : text_equal(kind->programs, "{companion}") ? text_copy(places->companion)
                                                    : NULL;
    size_t before = out->count;
    if (chosen)
        string_list_add(out, chosen);
    else
        toolchain_match(places->folder, kind->programs, out);
    /* Some, such as Zig, keep their programs at the top. */
    if (out->count == before && !kind->name)
        string_list_add(out, places->folder);
}

static void add_toolchain(const char *folder, const char *state, const char *home,
                          struct launch *out) {
    const struct toolchain_kind *kind = toolchain_kind_of(folder);
    AUTO_FREE char *companion = companion_of(folder, state);
    const struct places places = {folder, companion, home};
    if (kind->shown)
        toolchain_match(folder, kind->shown, &out->readable);
    else
        string_list_add(&out->readable, folder);
    if (companion)
        string_list_add(&out->readable, companion);
    add_programs(kind, &places, &out->search_first);

    AUTO_STRINGS struct string_list variables = {0};
    string_list_split(&variables, kind->variables ? kind->variables : "", " ");
    for (size_t i = 0; i < variables.count; i++)
        add_variable(variables.items[i], &places, &out->environment);

    AUTO_STRINGS struct string_list prefixes = {0};
    string_list_add(&prefixes, folder);
    toolchain_match(folder, kind->prefixes, &prefixes);
    for (size_t i = 0; i < prefixes.count; i++)
        toolchain_match(prefixes.items[i], credential_files, &out->hidden);
    toolchain_match(folder, kind->hidden, &out->hidden);
}

static void add_clause(struct string_list *clauses, const char *start,
                       const struct string_list *items) {
    AUTO_FREE char *listed = string_list_join(items, ", ");
    if (items->count > 0)
        string_list_format(clauses, "%s %s", start, listed);
}

/* "read-only; sets NVM_DIR; hides .npmrc" */
static char *summarize(const char *folder, const char *state) {
    AUTO_LAUNCH struct launch lent = {0};
    add_toolchain(folder, state, "~", &lent);
    for (size_t i = 0; i < lent.environment.count; i++)
        *strchr(lent.environment.items[i], '=') = '\0';
    AUTO_STRINGS struct string_list hidden = {0};
    for (size_t i = 0; i < lent.hidden.count; i++) {
        const char *path = lent.hidden.items[i];
        string_list_add(&hidden, path_is_within(path, folder) ? path + strlen(folder) + 1 : path);
    }
    const char *shown = toolchain_kind_of(folder)->shown;
    AUTO_FREE char *companion = companion_of(folder, state);
    AUTO_STRINGS struct string_list clauses = {0};
    string_list_format(&clauses, "%s%sread-only%s%s", shown ? shown : "", shown ? " alone, " : "",
                       companion ? ", with " : "", companion ? companion : "");
    add_clause(&clauses, "sets", &lent.environment);
    add_clause(&clauses, "a kernel jail hides", &hidden);
    return string_list_join(&clauses, "; ");
}

json_t *toolchains_describe(const struct string_list *folders, const char *state) {
    json_t *list = json_array();
    for (size_t i = 0; i < folders->count; i++) {
        const char *folder = folders->items[i];
        const char *why = objection(folder, state);
        AUTO_FREE char *problem = why ? text_format("%s %s", folder, why) : NULL;
        AUTO_FREE char *summary = why ? NULL : summarize(folder, state);
        json_array_append_new(list, json_pack("{so so so so}", "name", json_text(name_of(folder)),
                                              "folder", json_text(folder), "summary",
                                              json_text(summary), "problem", json_text(problem)));
    }
    return list;
}

json_t *toolchains_names(const struct policy *policy) {
    AUTO_STRINGS struct string_list names = {0};
    for (size_t i = 0; policy->on[CONTROL_SHELL] && i < policy->tools.count; i++) {
        const char *folder = policy->tools.items[i];
        const char *name = name_of(folder);
        if (file_exists(folder))
            string_list_add_new(&names, name);
    }
    return json_from_strings(&names);
}

bool toolchains_lend(const struct policy *policy, const char *state, const char *home,
                     struct launch *launch, struct error *err) {
    if (!policy->on[CONTROL_SHELL])
        return true;
    AUTO_STRINGS struct string_list own = launch->environment;
    launch->environment = (struct string_list){0};
    /* The last that was lent comes first on the PATH, so a peer's own comes before everyone's. */
    for (size_t i = 0; i < policy->tools.count; i++) {
        const char *folder = policy->tools.items[i];
        const char *why = objection(folder, state);
        if (why)
            return error_set(err, ERROR_AGENT_UNAVAILABLE,
                             "the folder of the lent tool %s %s; the host must put it back or "
                             "take it out with `guestroom policy --remove-tool`",
                             path_name(folder), why);
        AUTO_STRINGS struct string_list later = launch->search_first;
        launch->search_first = (struct string_list){0};
        add_toolchain(folder, state, home, launch);
        string_list_add_all(&launch->search_first, &later);
    }
    string_list_add_all(&launch->environment, &own);
    return true;
}
