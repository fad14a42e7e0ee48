#include "client/git/home_rules.h"

#include "base/file.h"
#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/select/scope.h"
#include "client/select/secret_files.h"
#include "transfer/tree/cursor.h"
#include "transfer/tree/entry_path.h"

struct home_rules {
    const struct project *project;
    struct includes *includes;
    struct scopes *scopes;
    struct cursor *cursor;
    /* It stands for a folder that is gone. */
    struct dir *empty;
    /* By a folder's path, its place in `entered`. */
    json_t *places;
    const struct scope **entered;
    size_t capacity;
    /* By a digit for the kind, and the path. */
    json_t *verdicts;
};

struct home_rules *home_rules_new(const struct project *project, const struct string_list *includes,
                                  const struct object_store *store) {
    AUTO_FREE char *empty = path_join(store->folder, "refs");
    struct home_rules *rules = memory_alloc(sizeof *rules);
    *rules = (struct home_rules){.project = project,
                                 .includes = includes_new(project->root, includes),
                                 .cursor = cursor_new(project->top),
                                 .empty = dir_open(empty),
                                 .places = json_object(),
                                 .verdicts = json_object()};
    rules->scopes = scopes_new(project->root, rules->includes);
    return rules;
}

void home_rules_release(struct home_rules **owner) {
    AUTO_FREE struct home_rules *rules = STEAL(*owner);
    if (!rules)
        return;
    AUTO_CURSOR struct cursor *cursor = rules->cursor;
    scopes_free(rules->scopes);
    includes_free(rules->includes);
    dir_close(rules->empty);
    json_decref(rules->places);
    json_decref(rules->verdicts);
    free(rules->entered);
}

static const struct scope *enter(struct home_rules *rules, const char *folder,
                                 const struct scope *outer) {
    const json_t *place = json_object_get(rules->places, folder);
    if (place)
        return rules->entered[json_integer_value(place)];
    const struct dir *parent = outer ? cursor_parent(rules->cursor, folder) : NULL;
    AUTO_DIR struct dir *dir = parent ? dir_open_child(parent, path_name(folder)) : NULL;
    const struct dir *found = outer ? dir : rules->project->top;
    size_t count = json_object_size(rules->places);
    rules->entered =
        memory_make_room(rules->entered, count, &rules->capacity, sizeof(const struct scope *));
    json_object_set_new_nocheck(rules->places, folder, json_integer((json_int_t)count));
    return rules->entered[count] =
               scope_enter(rules->scopes, found ? found : rules->empty, folder, outer);
}

static const struct scope *scope_around(struct home_rules *rules, const char *path) {
    const struct scope *scope = enter(rules, "", NULL);
    for (const char *end = strchr(path, '/'); end; end = strchr(end + 1, '/')) {
        AUTO_FREE char *folder = text_copy_part(path, (size_t)(end - path));
        scope = enter(rules, folder, scope);
    }
    return scope;
}

static struct file_stamp stamp_now(const struct home_rules *rules, const char *path) {
    const struct dir *parent = cursor_parent(rules->cursor, path);
    struct file_stamp stamp;
    return parent && dir_stat(parent, path_name(path), &stamp) ? stamp : (struct file_stamp){0};
}

enum file_kind home_rules_kind_now(const struct home_rules *rules, const char *path) {
    return stamp_now(rules, path).kind;
}

static enum home_verdict guess_secret(const struct home_rules *rules, const char *path) {
    if (secret_by_name(path))
        return HOME_STAYS;
    if (!secret_depends_on_content(path_name(path)))
        return HOME_GOES;
    struct file_stamp now = stamp_now(rules, path);
    return now.kind == FILE_REGULAR &&
                   secret_by_content(cursor_parent(rules->cursor, path), path_name(path), now.size)
               ? HOME_STAYS
               : HOME_DEPENDS;
}

bool home_rules_judge(struct home_rules *rules, const char *path, enum file_kind kind,
                      enum home_verdict *out, struct error *err) {
    AUTO_FREE char *key = text_format("%d%s", (int)kind, path);
    const json_t *known = json_object_get(rules->verdicts, key);
    if (known) {
        *out = (enum home_verdict)json_integer_value(known);
        return true;
    }
    struct verdict verdict;
    if (!rules->empty)
        return error_set(err, ERROR_SYSTEM, "cannot open guestroom's own repository");
    if (!scope_judge(rules->scopes, scope_around(rules, path), path, kind == FILE_FOLDER, &verdict,
                     err))
        return false;
    /* Git's rules keep home what lies on disk. They often match a file that was tracked and is
     * gone, and leaving that out would rename every commit since. */
    bool is_ignored = verdict.ignored_by && (text_equal(verdict.ignored_by, OWN_RULES) ||
                                             home_rules_kind_now(rules, path) != FILE_NONE);
    if (is_ignored || entry_path_is_git(path) || project_is_closed(rules->project, path))
        *out = HOME_STAYS;
    else
        *out = kind == FILE_REGULAR && !verdict.named ? guess_secret(rules, path) : HOME_GOES;
    json_object_set_new_nocheck(rules->verdicts, key, json_integer(*out));
    return true;
}

void home_rules_write(const struct home_rules *rules, struct buffer *out) {
    const char *key = NULL;
    json_t *verdict = NULL;
    json_object_foreach (rules->verdicts, key, verdict) {
        buffer_add_byte(out, (char)json_integer_value(verdict));
        buffer_add(out, key, strlen(key) + 1);
    }
}

bool home_rules_still_hold(struct home_rules *rules, const struct buffer *written) {
    for (size_t at = 0; at < written->size; at += strlen(written->data + at) + 1) {
        const char *entry = written->data + at;
        enum home_verdict now = HOME_STAYS;
        struct error met_again_later;
        if (strlen(entry) < 3 ||
            !home_rules_judge(rules, entry + 2, (enum file_kind)(entry[1] - '0'), &now,
                              &met_again_later) ||
            (char)now != entry[0])
            return false;
    }
    return true;
}
