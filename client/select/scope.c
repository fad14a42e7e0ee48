#include "client/select/scope.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "base/utf8.h"
#include "client/select/checkout.h"
#include "transfer/tree/entry_path.h"
#include "transfer/tree/outside_rules.h"

#include <xxhash.h>

/* In here a "long" path starts at `base`, the top of the checkout that holds the project. */

/* What holds of a path because of its own name or that of a folder above it. */
struct marks {
    bool own_ignored;
    bool included;
};

struct scope {
    struct scope *next;
    char *long_path;
    struct folder_rules git;
    /* The end of git's chain before the folder's own .gitignore. */
    struct ignore *inherited;
    struct ignore *own_rules;
    struct checkout *checkout;
    /* Where the checkout's own paths start within a long one. */
    size_t checkout_offset;
    bool owns_checkout;
    /* The folder has a .gitignore; it has a .git or rules of our own. */
    bool has_gitignore, has_other_rules;
    struct marks marks;
    /* Rules that can't be read must not let files through. */
    struct error *failure;
};

struct scopes {
    char *base;
    /* The long path of the project's top. */
    char *prefix;
    struct includes *includes;
    const struct scope *above_top;
    const struct scope *top;
    pthread_mutex_t lock;
    struct scope *all;
};

static const struct scope no_rules;

static struct marks marks_of(const struct scope *scope, const char *long_path, bool is_folder) {
    struct marks marks = scope->marks;
    marks.own_ignored = marks.own_ignored || ignore_matches(scope->own_rules, long_path, is_folder);
    return marks;
}

static bool is_tracked(const struct scope *scope, const char *long_path, bool is_folder, bool *out,
                       struct error *err) {
    *out = false;
    return !scope->checkout || checkout_tracks(scope->checkout, long_path + scope->checkout_offset,
                                               is_folder, out, err);
}

/* True too if the index can't be read, which scope_judge then reports. */
static bool git_sees_folder(const struct scope *scope, const char *long_path) {
    bool tracked = false;
    struct error ignored;
    return !scope->git.ignored || !is_tracked(scope, long_path, true, &tracked, &ignored) ||
           tracked;
}

static void fail(struct scope *scope, const struct error *err) {
    if (!scope->failure)
        scope->failure = memcpy(memory_alloc(sizeof *err), err, sizeof *err);
}

static void start_checkout(const struct scopes *scopes, struct scope *scope,
                           const char *long_path) {
    AUTO_FREE char *top = path_join(scopes->base, long_path);
    struct checkout *checkout = git_sees_folder(scope, long_path) ? checkout_open(top) : NULL;
    /* To git, a broken repository inside another is a folder like any other. */
    if (!checkout || (*long_path && !checkout_is_sound(checkout))) {
        checkout_close(checkout);
        return;
    }
    struct error err;
    if (!checkout_load(checkout, scopes->base, long_path, &scope->git, &err))
        fail(scope, &err);
    scope->checkout = checkout;
    scope->checkout_offset = *long_path ? strlen(long_path) + 1 : 0;
    scope->owns_checkout = true;
}

static bool holds(struct scope *scope, const struct dir *folder, const char *rule_file) {
    struct file_stamp stamp;
    bool found = dir_stat(folder, rule_file, &stamp);
    *(text_equal(rule_file, GIT_RULES_FILE) ? &scope->has_gitignore : &scope->has_other_rules) |=
        found;
    return found;
}

static bool read_git_rules(struct scope *scope, const struct dir *folder, struct error *err) {
    if (holds(scope, folder, GIT_RULES_FILE))
        return folder_rules_read(&scope->git, folder, scope->long_path, err);
    /* Git obeys a .gitignore that a sparse checkout has left out. */
    AUTO_FREE char *file = path_join(scope->long_path, GIT_RULES_FILE);
    AUTO_BUFFER struct buffer text = {0};
    if (scope->checkout && !scope->git.ignored &&
        !checkout_read_left_out(scope->checkout, file + scope->checkout_offset, &text, err))
        return false;
    folder_rules_add(&scope->git, scope->long_path, text.data, text.size);
    return true;
}

static struct ignore *read_own_rules(const struct scopes *scopes, struct scope *scope,
                                     const char *long_path, struct ignore *outer) {
    AUTO_FREE char *folder = path_join(scopes->base, long_path);
    AUTO_FREE char *file = path_join(folder, OWN_RULES);
    AUTO_BUFFER struct buffer text = {0};
    struct error err;
    if (!file_read(file, IGNORE_FILE_MOST, &text, &err)) {
        fail(scope, &err);
        return ignore_share(outer);
    }
    /* To git, lines that end in CR alone are one rule, which would keep nothing home. */
    utf8_normalize_file(&text);
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\r')
            text.data[i] = '\n';
    return ignore_parse(outer, long_path, buffer_text(&text), text.size);
}

static struct scope *enter(struct scopes *scopes, const struct dir *folder, const char *long_path,
                           const struct scope *outer) {
    struct scope *scope = memory_alloc(sizeof *scope);
    scope->checkout = outer->checkout;
    scope->checkout_offset = outer->checkout_offset;
    scope->marks = *long_path ? marks_of(outer, long_path, true) : outer->marks;
    scope->long_path = text_copy(long_path);
    scope->git = folder_rules_enter(&outer->git, long_path);
    if (outer->failure)
        fail(scope, outer->failure);
    if (holds(scope, folder, ".git"))
        start_checkout(scopes, scope, long_path);

    struct error err;
    scope->inherited = scope->git.chain;
    if (!read_git_rules(scope, folder, &err))
        fail(scope, &err);
    scope->own_rules = holds(scope, folder, OWN_RULES)
                           ? read_own_rules(scopes, scope, long_path, outer->own_rules)
                           : ignore_share(outer->own_rules);
    LOCK_SCOPE(&scopes->lock);
    scope->next = scopes->all;
    return scopes->all = scope;
}

/* The nearest sound checkout, or else the nearest broken one, whose rules still keep files home. */
static char *find_checkout_top(const char *root) {
    AUTO_FREE char *folder = text_copy(root);
    AUTO_FREE char *broken = NULL;
    for (;;) {
        struct checkout *checkout = checkout_open(folder);
        bool sound = checkout && checkout_is_sound(checkout);
        if (checkout && !broken)
            broken = text_copy(folder);
        checkout_close(checkout);
        if (sound)
            return STEAL(folder);
        AUTO_FREE char *parent = path_parent(folder);
        if (text_equal(parent, folder) || text_ends_with(parent, "/") || !strchr(parent, '/'))
            return text_copy(broken ? broken : root);
        text_replace(&folder, parent);
    }
}

/* False if the checkout does not see the project, as when it keeps a home folder's settings. */
static bool come_down_to_top(struct scopes *scopes) {
    const struct scope *scope = &no_rules;
    for (const char *end = scopes->prefix; end; end = strchr(end + 1, '/')) {
        AUTO_FREE char *long_path = text_copy_part(scopes->prefix, (size_t)(end - scopes->prefix));
        AUTO_FREE char *path = path_join(scopes->base, long_path);
        AUTO_DIR struct dir *folder = dir_open(path);
        if (!folder)
            return false;
        scope = enter(scopes, folder, long_path, scope);
    }
    struct scope top = *scope;
    top.git.ignored = folder_rules_ignore(&scope->git, scopes->prefix, true);
    scopes->above_top = scope;
    return scope->failure || git_sees_folder(&top, scopes->prefix);
}

static void forget_scopes(struct scopes *scopes) {
    while (scopes->all) {
        AUTO_FREE struct scope *scope = scopes->all;
        scopes->all = scope->next;
        free(scope->long_path);
        ignore_release(&scope->git.chain);
        ignore_release(&scope->own_rules);
        checkout_close(scope->owns_checkout ? scope->checkout : NULL);
        free(scope->failure);
    }
}

struct scopes *scopes_new(const char *root, struct includes *includes) {
    struct scopes *scopes = memory_alloc(sizeof *scopes);
    pthread_mutex_init(&scopes->lock, NULL);
    scopes->includes = includes;
    scopes->base = find_checkout_top(root);
    const char *below = root + strlen(scopes->base);
    scopes->prefix = text_copy(below + (*below == '/'));
    if (*scopes->prefix == '\0' || !come_down_to_top(scopes)) {
        forget_scopes(scopes);
        text_replace(&scopes->base, root);
        text_replace(&scopes->prefix, "");
        scopes->above_top = &no_rules;
    }
    return scopes;
}

void scopes_free(struct scopes *scopes) {
    forget_scopes(scopes);
    pthread_mutex_destroy(&scopes->lock);
    free(scopes->base);
    free(scopes->prefix);
    free(scopes);
}

const struct scope *scope_enter(struct scopes *scopes, const struct dir *folder, const char *path,
                                const struct scope *outer) {
    if (!outer)
        return scopes->top = enter(scopes, folder, scopes->prefix, scopes->above_top);
    AUTO_FREE char *long_path = path_join(scopes->prefix, path);
    struct scope *scope = enter(scopes, folder, long_path, outer);
    scope->marks.included = scope->marks.included || includes_match(scopes->includes, path, true);
    return scope;
}

/* Not the index's stamp, which each `git status` may change. */
static uint64_t digest_tracked(struct checkout *checkout) {
    const struct string_list *tracked = checkout_list_tracked(checkout);
    uint64_t digest = 1;
    if (!tracked)
        os_random(&digest, sizeof digest);
    for (size_t i = 0; tracked && i < tracked->count; i++)
        digest = XXH3_64bits_withSeed(tracked->items[i], strlen(tracked->items[i]), digest);
    return digest;
}

uint64_t scope_digest(const struct scopes *scopes, const struct scope *scope, uint64_t outer) {
    bool is_top = scope == scopes->top;
    const uint64_t parts[] = {
        outer,
        ignore_digest(scope->git.chain),
        ignore_digest(scope->own_rules),
        scope->git.ignored,
        scope->marks.own_ignored,
        scope->failure != NULL,
        scope->checkout && (is_top || scope->owns_checkout) ? digest_tracked(scope->checkout) : 0,
        is_top ? includes_digest(scopes->includes) : 0,
    };
    return XXH3_64bits(parts, sizeof parts);
}

bool scope_is_needed(const struct scope *scope, bool all_is_sent) {
    return scope->has_other_rules || (scope->has_gitignore && (scope->checkout || !all_is_sent));
}

const char *scopes_checkout_top(const struct scopes *scopes) {
    const struct scope *top = scopes->top;
    bool found = top && top->checkout && checkout_is_sound(top->checkout);
    return found && top->checkout_offset == 0 ? scopes->base : NULL;
}

bool scope_judge(const struct scopes *scopes, const struct scope *scope, const char *path,
                 bool is_folder, struct verdict *out, struct error *err) {
    if (scope->failure) {
        *err = *scope->failure;
        if (err->code == ERROR_TOO_LARGE)
            error_format(err, err->code, "%s; shorten it", scope->failure->message);
        return error_prefix(err, "cannot tell what to keep home");
    }
    AUTO_FREE char *joined = *scopes->prefix ? path_join(scopes->prefix, path) : NULL;
    const char *long_path = joined ? joined : path;
    struct marks marks = marks_of(scope, long_path, is_folder);
    *out = (struct verdict){.named = includes_match(scopes->includes, path, is_folder)};
    if (out->named || marks.included || (is_folder && includes_lead_into(scopes->includes, path)))
        return true;

    bool git_ignored = folder_rules_ignore(&scope->git, long_path, is_folder);
    if (git_ignored && !is_tracked(scope, long_path, is_folder, &out->only_as_tracked, err))
        return false;
    out->ignored_by = marks.own_ignored                      ? OWN_RULES
                      : git_ignored && !out->only_as_tracked ? "git's ignore rules"
                                                             : NULL;
    return true;
}

struct description {
    const struct scopes *scopes;
    bool (*goes)(void *context, const char *path);
    void *context;
    /* Sorted by path. */
    const struct scope **sorted;
    size_t count;
    json_t *outside;
};

/* NULL for what lies outside the project. */
static const char *path_in_project(const struct scopes *scopes, const char *long_path) {
    if (!entry_path_is_within(long_path, scopes->prefix))
        return NULL;
    const char *path = long_path + strlen(scopes->prefix);
    return path + (*path == '/');
}

static int compare_scopes(const void *a, const void *b) {
    return strcmp((*(const struct scope *const *)a)->long_path,
                  (*(const struct scope *const *)b)->long_path);
}

/* Whether git's rules match a path and no .guestroomignore does. Its folder may be missing. */
static bool only_git_ignores(const struct description *description, const char *long_path) {
    AUTO_FREE char *folder = text_copy(long_path);
    const struct scope *key = &(struct scope){.long_path = folder};
    const struct scope *const *found = NULL;
    while (!found && *folder) {
        char *slash = strrchr(folder, '/');
        *(slash ? slash : folder) = '\0';
        found =
            bsearch(&key, description->sorted, description->count, sizeof(void *), compare_scopes);
    }
    bool ignored = false;
    for (const char *end = long_path + strlen(folder); found && *end;) {
        end += 1 + strcspn(end + 1, "/");
        AUTO_FREE char *part = text_copy_part(long_path, (size_t)(end - long_path));
        if (marks_of(*found, part, *end == '/').own_ignored)
            return false;
        ignored = ignored || folder_rules_ignore(&(*found)->git, part, *end == '/');
    }
    return ignored;
}

/* An agent may bring back a tracked file that was deleted here. */
static void describe_tracked(const struct description *description, const struct scope *top) {
    enum { PATHS_MOST = 5000 };
    const struct string_list *tracked = checkout_list_tracked(top->checkout);
    for (size_t i = 0, told = 0; tracked && i < tracked->count && told < PATHS_MOST; i++) {
        const char *name = tracked->items[i];
        AUTO_FREE char *joined = *top->long_path ? path_join(top->long_path, name) : NULL;
        const char *long_path = joined ? joined : name;
        const char *path = path_in_project(description->scopes, long_path);
        if (!path || description->goes(description->context, path) ||
            !only_git_ignores(description, long_path))
            continue;
        AUTO_FREE char *file = path_join(description->scopes->base, long_path);
        if (!file_exists(file)) {
            outside_rules_add_tracked(description->outside, path);
            told++;
        }
    }
}

static void describe_folder(const struct description *description, const struct scope *scope,
                            const char *path) {
    if (scope->owns_checkout || (*path == '\0' && scope->checkout)) {
        struct folder_rules before = {.chain = scope->inherited, .ignored = scope->git.ignored};
        outside_rules_set_repository(description->outside, path, scope->long_path, &before);
    }
    if (scope->git.chain == scope->inherited)
        return;
    AUTO_FREE char *file = path_join(path, GIT_RULES_FILE);
    AUTO_FREE char *long_file = path_join(scope->long_path, GIT_RULES_FILE);
    if (!description->goes(description->context, file) &&
        !marks_of(scope, long_file, false).own_ignored)
        outside_rules_set_gitignore(description->outside, path, scope->long_path, scope->git.chain,
                                    scope->inherited);
}

json_t *scopes_describe(const struct scopes *scopes, bool (*goes)(void *context, const char *path),
                        void *context) {
    struct description description = {scopes, goes, context, .outside = json_object()};
    size_t capacity = 0;
    for (const struct scope *scope = scopes->all; scope; scope = scope->next) {
        description.sorted =
            memory_make_room(description.sorted, description.count, &capacity, sizeof(void *));
        description.sorted[description.count++] = scope;
    }
    if (description.count > 0)
        qsort(description.sorted, description.count, sizeof(void *), compare_scopes);
    for (const struct scope *scope = scopes->all; scope; scope = scope->next) {
        const char *path = path_in_project(scopes, scope->long_path);
        if (path)
            describe_folder(&description, scope, path);
        if (scope->owns_checkout)
            describe_tracked(&description, scope);
    }
    free(description.sorted);
    return description.outside;
}
