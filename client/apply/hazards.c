#include "client/apply/hazards.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/text.h"
#include "client/file_version.h"
#include "transfer/edits/merge.h"
#include "transfer/tree/entry_path.h"

#define GIT_HOOK "git may run it as a hook"
#define AGENT_HOOK "a coding agent runs the hooks and servers that it names"
#define EDITOR "an editor may run what it names"
#define FOLDER_ENTERED "your shell's tools may run it when you enter the folder"
#define INSTALL "a package manager runs what it names"
#define PUSH "CI runs it when you push"
#define NEXT_RUN "it decides what the next run sends"

/* Each is sought in the path with a slash at either end, in lower case. */
static const struct hazard {
    const char *part;
    const char *reason;
} hazards[] = {
    {"/.envrc/", FOLDER_ENTERED},
    {"/.direnv/", FOLDER_ENTERED},
    {"/mise.toml/", FOLDER_ENTERED},
    {"/.mise.toml/", FOLDER_ENTERED},
    {"/.husky/", GIT_HOOK},
    {"/.githooks/", GIT_HOOK},
    {"/.pre-commit-config.yaml/", GIT_HOOK},
    {"/lefthook.y", GIT_HOOK},
    {"/.lefthook", GIT_HOOK},
    {"/.gitattributes/", "git runs the filters that it names"},
    {"/.gitmodules/", "git fetches from where it says"},
    {"/.hg/", "Mercurial runs the hooks that it names"},
    {"/.claude/", AGENT_HOOK},
    {"/.mcp.json/", AGENT_HOOK},
    {"/.cursor/", AGENT_HOOK},
    {"/.codex/", AGENT_HOOK},
    {"/.gemini/", AGENT_HOOK},
    {"/.grok/", AGENT_HOOK},
    {"/.devin/", AGENT_HOOK},
    {"/.cline/", AGENT_HOOK},
    {"/.clinerules/hooks/", AGENT_HOOK},
    {"/.vscode/", EDITOR},
    {".code-workspace/", EDITOR},
    {"/.idea/", EDITOR},
    {"/.devcontainer", EDITOR},
    {"/.exrc/", EDITOR},
    {"/.nvim.lua/", EDITOR},
    {"/.dir-locals.el/", EDITOR},
    {"/.cargo/config", INSTALL},
    {"/.npmrc/", INSTALL},
    {"/.yarnrc", INSTALL},
    {"/.pnpmfile.cjs/", INSTALL},
    {"/node_modules/", "your project's tools load it"},
    {"/site-packages/", "Python loads it"},
    {"/.github/workflows/", PUSH},
    {"/.gitlab-ci.yml/", PUSH},
    {"/.gitignore/", NEXT_RUN},
    {"/.guestroom.json/", "the next run starts its setup, and it can ask to send more"},
    {"/.guestroomignore/", NEXT_RUN},
};

static bool load(const struct edits *edits, const struct file_version *version,
                 struct buffer *out) {
    struct error ignored;
    return version->size <= MERGE_MOST && file_version_load(edits, version, out, &ignored);
}

/* A ".." after a name counts as leaving, since that name may be a link too. */
static bool link_leaves(const struct edits *edits, const struct edit *edit) {
    AUTO_BUFFER struct buffer target = {0};
    if (!load(edits, &edit->after, &target))
        return true;
    const char *rest = buffer_text(&target);
    for (size_t depth = entry_path_depth(edit->path); depth > 1 && text_starts_with(rest, "../");
         depth--)
        rest += strlen("../");
    AUTO_FREE char *parts = text_format("/%s/", rest);
    return *rest == '/' || strchr(rest, ':') || strstr(parts, "/../") || entry_path_is_git(rest);
}

/* NULL unless all of it was read. npm takes some texts that jansson refuses. */
static json_t *load_json(const struct edits *edits, const struct file_version *version) {
    AUTO_BUFFER struct buffer text = {0};
    if (version->kind != FILE_REGULAR || !load(edits, version, &text))
        return NULL;
    return json_parse(buffer_text(&text), text.size);
}

static const char *package_hazard(const struct edits *edits, const struct edit *edit) {
    static const char *const names[] = {"preinstall", "install", "postinstall", "prepare"};
    AUTO_JSON json_t *before = load_json(edits, &edit->before);
    AUTO_JSON json_t *after = load_json(edits, &edit->after);
    if (!after && edit->after.kind != FILE_NONE)
        return "it can't be read as JSON here, so it may hold a script that npm runs";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *old = json_get_text(json_object_get(before, "scripts"), names[i]);
        const char *script = json_get_text(json_object_get(after, "scripts"), names[i]);
        if (script && !text_equal(script, old))
            return "npm runs its changed script when you install";
    }
    return NULL;
}

static const char *reason_for(const struct edits *edits, const struct edit *edit) {
    AUTO_FREE char *path = text_lower(text_format("/%s/", edit->path));
    for (size_t i = 0; i < COUNT_OF(hazards); i++)
        if (strstr(path, hazards[i].part) &&
            (edit->after.kind != FILE_NONE || text_equal(hazards[i].reason, NEXT_RUN)))
            return hazards[i].reason;
    if (edit->after.kind == FILE_LINK && link_leaves(edits, edit))
        return "it is a link that may lead out of the project";
    return text_ends_with(path, "/package.json/") ? package_hazard(edits, edit) : NULL;
}

struct path_list hazards_list(const struct edits *edits) {
    struct path_list list = {0};
    for (size_t i = 0; i < edits->change_count; i++) {
        const char *reason = reason_for(edits, &edits->changes[i]);
        if (reason)
            path_list_add(&list, edits->changes[i].path, reason);
    }
    return list;
}
