/* agents/descriptor/known_agents.c: the agents that a host knows: those built in, and the
 * operator's own. */
#include "agents/descriptor/descriptor.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"

extern const struct asset descriptor_assets[];

/* The agent that a file of this name describes, or NULL. */
static char *name_of_file(const char *file) {
    AUTO_FREE char *lower = text_lower(text_copy(file));
    size_t length = strspn(lower, "abcdefghijklmnopqrstuvwxyz0123456789-_");
    bool fits = length > 0 && *lower != '-' && text_equal(lower + length, ".json");
    return fits ? text_copy_part(lower, length) : NULL;
}

static void add_name(struct string_list *names, const char *file) {
    AUTO_FREE char *name = name_of_file(file);
    if (name)
        string_list_add_new(names, name);
}

bool agent_names(const char *state, struct string_list *out, struct error *err) {
    AUTO_FREE char *folder = path_join(state, "agents");
    AUTO_STRINGS struct string_list files = {0};
    if (!folder_list(folder, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++)
        add_name(out, files.items[i]);
    for (const struct asset *asset = descriptor_assets; asset->name; asset++)
        add_name(out, asset->name);
    string_list_sort(out);
    return true;
}

static bool load_file(const char *path, const char *name, struct agent **out, struct error *err) {
    AUTO_BUFFER struct buffer text = {0};
    if (!file_read(path, 1 * MB, &text, err)) {
        err->code = ERROR_BAD_DESCRIPTOR;
        return false;
    }
    if (!descriptor_parse(name, text.data, text.size, out, err))
        return error_prefix(err, "%s", path);
    /* No test has run this file, whatever it was copied from. */
    (*out)->info.tested_version = NULL;
    return true;
}

static bool refuse_unknown(const char *state, const char *name, struct error *err) {
    AUTO_STRINGS struct string_list names = {0};
    if (!agent_names(state, &names, err))
        return false;
    AUTO_FREE char *known = string_list_join(&names, ", ");
    return error_set(err, ERROR_NOT_FOUND, "there is no agent called %.100s; the agents are %s",
                     name, known);
}

bool agent_load(const char *state, const char *name, struct agent **out, struct error *err) {
    AUTO_FREE char *folder = path_join(state, "agents");
    AUTO_STRINGS struct string_list files = {0};
    if (!folder_list(folder, &files, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FREE char *described = name_of_file(files.items[i]);
        AUTO_FREE char *path = path_join(folder, files.items[i]);
        if (text_equal(described, name))
            return load_file(path, name, out, err);
    }

    AUTO_FREE char *file = text_format("%s.json", name);
    const struct asset *asset = asset_find(descriptor_assets, file);
    if (!asset)
        return refuse_unknown(state, name, err);
    return descriptor_parse(name, asset->data, asset->size, out, err) ||
           error_prefix(err, "the built-in %s", file);
}
