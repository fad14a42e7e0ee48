#include "transfer/tree/outside_rules.h"

#include "base/memory.h"
#include "base/utf8.h"

/* Takes ownership of `blank`. NULL for a key that is not UTF-8. */
static json_t *member(json_t *object, const char *key, json_t *blank) {
    AUTO_JSON json_t *unused = blank;
    if (!json_object_get(object, key))
        json_object_set(object, key, unused);
    return json_object_get(object, key);
}

static void set_for_folder(json_t *outside, const char *path, const char *key, json_t *value) {
    json_t *folders = member(outside, "folders", json_object());
    json_object_set_new(member(folders, path, json_object()), key, value);
}

static json_t *patterns_of(const struct ignore *chain, const struct ignore *inherited,
                           const char *folder) {
    AUTO_BUFFER struct buffer text = {0};
    ignore_write(chain, inherited, folder, &text);
    /* JSON can't hold a byte that is not UTF-8, but a wildcard matches it. */
    for (size_t at = 0, length = 0; at < text.size; at += LARGER(length, (size_t)1))
        if ((length = utf8_decode(text.data + at, text.size - at, &(uint32_t){0})) == 0)
            text.data[at] = '?';
    return json_text(buffer_text(&text));
}

void outside_rules_set_repository(json_t *outside, const char *path, const char *rules_path,
                                  const struct folder_rules *rules) {
    json_t *exclude = patterns_of(rules->ignored ? NULL : rules->chain, NULL, rules_path);
    set_for_folder(outside, path, "repository",
                   json_pack("{so sb sb}", "exclude", exclude, "ignore_case",
                             ignore_is_any_case(rules->chain), "ignored", rules->ignored));
}

void outside_rules_set_gitignore(json_t *outside, const char *path, const char *rules_path,
                                 const struct ignore *chain, const struct ignore *inherited) {
    set_for_folder(outside, path, "gitignore", patterns_of(chain, inherited, rules_path));
}

void outside_rules_add_tracked(json_t *outside, const char *path) {
    json_array_append_new(member(outside, "tracked", json_array()), json_text(path));
}

struct folder_facts {
    json_t *repository;
    const char *exclude;
    int ignore_case;
    int ignored;
    const char *gitignore;
};

static bool read_folder(json_t *folder, struct folder_facts *out, json_error_t *fault) {
    *out = (struct folder_facts){.exclude = "", .gitignore = ""};
    return json_unpack_ex(folder, fault, JSON_STRICT, "{s?o s?s}", "repository", &out->repository,
                          "gitignore", &out->gitignore) == 0 &&
           (!out->repository || json_unpack_ex(out->repository, fault, JSON_STRICT, "{s?s s?b s?b}",
                                               "exclude", &out->exclude, "ignore_case",
                                               &out->ignore_case, "ignored", &out->ignored) == 0);
}

bool outside_rules_check(const json_t *outside, struct error *err) {
    json_t *folders = NULL;
    json_t *tracked = NULL;
    json_error_t fault;
    if (json_unpack_ex((json_t *)outside, &fault, JSON_STRICT, "{s?o s?o}", "folders", &folders,
                       "tracked", &tracked) != 0)
        return error_set(err, ERROR_BAD_REQUEST, "%s; it has folders and tracked", fault.text);
    if (folders && !json_is_object(folders))
        return error_set(err, ERROR_BAD_REQUEST, "\"folders\" must be an object");
    bool all_paths = !tracked || json_is_array(tracked);
    for (size_t i = 0; i < json_array_size(tracked); i++)
        all_paths = all_paths && json_is_string(json_array_get(tracked, i));
    if (!all_paths)
        return error_set(err, ERROR_BAD_REQUEST, "\"tracked\" must be an array of paths");
    const char *path = NULL;
    json_t *folder = NULL;
    json_object_foreach (folders, path, folder) {
        struct folder_facts facts;
        if (!read_folder(folder, &facts, &fault))
            return error_set(err, ERROR_BAD_REQUEST, "the folder \"%.100s\": %s", path, fault.text);
    }
    return true;
}

void outside_rules_apply(const json_t *outside, const char *path, struct folder_rules *rules) {
    json_t *folder = json_object_get(json_object_get(outside, "folders"), path);
    struct folder_facts facts;
    if (!folder || !read_folder(folder, &facts, NULL))
        return;
    if (facts.repository) {
        folder_rules_start_repository(rules, facts.ignore_case ? ignore_any_case() : NULL);
        folder_rules_add(rules, path, facts.exclude, strlen(facts.exclude));
        rules->ignored = facts.ignored;
    }
    folder_rules_add(rules, path, facts.gitignore, strlen(facts.gitignore));
}

void outside_rules_list_tracked(const json_t *outside, struct string_list *out) {
    json_get_strings(outside, "tracked", out);
    string_list_sort(out);
}
