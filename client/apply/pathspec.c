#include "client/apply/pathspec.h"

#include "base/file.h"
#include "base/file_system.h"
#include "base/memory.h"
#include "base/spelling.h"
#include "base/text.h"
#include "base/utf8.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/glob.h"

/* Follows links up to where the path enters the project, as in a $PWD that has one. */
static char *path_in_project(const struct project *project, const char *absolute) {
    for (const char *end = absolute; *end;) {
        end += 1 + strcspn(end + 1, "/");
        AUTO_FREE char *start = text_copy_part(absolute, (size_t)(end - absolute));
        AUTO_FREE char *real = os_real_path(start);
        if (real && entry_path_is_within(real, project->root))
            return text_format(".%s%s", real + strlen(project->root), end);
    }
    return NULL;
}

static bool resolve_from(const struct project *project, const char *folder, const char *typed,
                         char **out, struct error *err) {
    if (*typed == '\0')
        return error_set(err, ERROR_USAGE, "a path is empty; \".\" names the current folder");
    AUTO_FREE char *path = path_with_slashes(typed);
    AUTO_FREE char *whole = path_is_absolute(path) ? text_copy(path) : path_join(folder, path);
    *out = entry_path_resolve(whole) ? path_in_project(project, whole) : NULL;
    if (!*out)
        return error_set(err, ERROR_USAGE, "%s is outside the project; give a path in it", typed);
    entry_path_tidy(*out);
    return true;
}

bool pathspec_resolve(const struct project *project, const char *typed, char **out,
                      struct error *err) {
    AUTO_FREE char *folder = os_real_path(".");
    return folder ? resolve_from(project, folder, typed, out, err)
                  : error_system(err, "cannot find the current folder");
}

struct pathspec {
    const char *typed;
    bool excludes;
    char *path;
    /* How much of `path` names the current folder or one above it, and so is no pattern. */
    size_t fixed;
};

static void pathspec_free(struct pathspec *spec) {
    free(spec->path);
}

static bool take_prefix(const char **text, const char *prefix) {
    bool has = text_starts_with(*text, prefix);
    *text += has ? strlen(prefix) : 0;
    return has;
}

static bool parse(const struct project *project, const char *typed, struct pathspec *out,
                  struct error *err) {
    const char *rest = out->typed = typed;
    out->excludes =
        take_prefix(&rest, ":!") || take_prefix(&rest, ":^") || take_prefix(&rest, ":(exclude)");
    if (take_prefix(&rest, ":/") || take_prefix(&rest, ":(top)"))
        return resolve_from(project, project->root, *rest ? rest : ".", &out->path, err);
    AUTO_FREE char *here = NULL;
    if (!pathspec_resolve(project, rest, &out->path, err) ||
        !pathspec_resolve(project, ".", &here, err))
        return false;
    for (size_t at = 0; at == 0 || (here[at - 1] && here[at - 1] == out->path[at - 1]); at++)
        if (out->path[at] == '/' && (here[at] == '/' || here[at] == '\0'))
            out->fixed = at + 1;
    return true;
}

/* With another byte for each slash, a star spans folders. */
static char *flattened(const char *path) {
    char *flat = text_copy(path);
    for (char *slash = flat; (slash = strchr(slash, '/'));)
        *slash = '\1';
    return flat;
}

static bool matches_pattern(const struct pathspec *spec, const char *path) {
    if (strncmp(path, spec->path, spec->fixed) != 0)
        return false;
    AUTO_FREE char *flat_pattern = flattened(spec->path + spec->fixed);
    AUTO_FREE char *flat_path = flattened(path + spec->fixed);
    return glob_matches(flat_pattern, flat_path, false) ||
           glob_matches(spec->path + spec->fixed, path + spec->fixed, false);
}

/* A name such as "[id].tsx" is no pattern if it is the name of an edit. */
static bool mark(const struct pathspec *spec, struct part *part) {
    bool any = false;
    for (int as_pattern = 0; !any && as_pattern <= (strpbrk(spec->path, "*?[\\") != NULL);
         as_pattern++)
        for (size_t i = 0; i < part->count; i++) {
            const char *path = part->edits->changes[i].path;
            if (as_pattern ? matches_pattern(spec, path) : entry_path_is_within(path, spec->path)) {
                part->items[i].take = spec->excludes ? TAKE_NONE : TAKE_ALL;
                any = true;
            }
        }
    return any;
}

static bool has_no_edit(const struct project *project, const struct pathspec *spec,
                        const struct edits *edits, struct error *err) {
    AUTO_FREE char *name = utf8_printable(spec->typed, UTF8_ONE_LINE);
    struct run_record *run = NULL;
    /* As `show` and `follow` take it. A letter or two may start an id by chance. */
    if (strlen(name) > 3 && history_find(&project->history, name, &run, err))
        return error_set(err, ERROR_NOT_FOUND,
                         "%s was taken for a path, and has no edit; for that run, write --run %s",
                         name, name);
    for (size_t i = 0; i < edits->omitted_count; i++) {
        AUTO_FREE char *omitted = text_copy(edits->omitted[i].path);
        entry_path_tidy(omitted);
        if (*omitted && entry_path_is_within(spec->path, omitted))
            return error_set(err, ERROR_NOT_FOUND,
                             "%s has no edit, since it was left on the host (%s); `guestroom get` "
                             "fetches such files",
                             name, edits->omitted[i].reason);
    }
    AUTO_STRINGS struct string_list paths = {0};
    for (size_t i = 0; i < edits->change_count; i++)
        string_list_add(&paths, edits->changes[i].path);
    const char *guess = spelling_nearest(spec->path, &paths);
    AUTO_FREE char *meant = guess ? utf8_printable(guess, UTF8_ONE_LINE) : NULL;
    if (meant)
        return error_set(err, ERROR_NOT_FOUND, "%s has no unapplied edit; did you mean %s?", name,
                         meant);
    return error_set(
        err, ERROR_NOT_FOUND,
        "%s has no unapplied edit; `guestroom diff --stat` lists those that there are%s", name,
        spec->fixed > 0 ? ", and paths start at the current folder" : "");
}

bool pathspec_choose(const struct project *project, const struct string_list *typed,
                     const struct edits *edits, struct part *out, struct error *err) {
    AUTO_PART struct part part = part_new(edits, TAKE_NONE);
    /* Exclusions come last, whatever the order, and alone they start from all. */
    for (int excluding = 0; excluding <= 1; excluding++) {
        if (excluding && part_is_all(&part, TAKE_NONE))
            for (size_t i = 0; i < part.count; i++)
                part.items[i].take = TAKE_ALL;
        for (size_t i = 0; i < typed->count; i++) {
            AUTO(pathspec_free) struct pathspec spec = {0};
            if (!parse(project, typed->items[i], &spec, err))
                return false;
            if (spec.excludes == excluding && !mark(&spec, &part))
                return has_no_edit(project, &spec, edits, err);
        }
    }
    if (typed->count > 0 && part_is_all(&part, TAKE_NONE))
        return error_set(err, ERROR_NOT_FOUND, "those paths leave no edit; exclude less");
    *out = part;
    part = (struct part){0};
    return true;
}
