#include "sandbox/toolchains/kinds_internal.h"

#include "base/file.h"
#include "base/file_system.h"
#include "base/os/system.h"
#include "base/text.h"

#define RUSTUP_HOMES "$RUSTUP_HOME ~/.rustup"

/* What npm, pip, conda, cargo, Maven, Gradle and git read below an installation, and the usual
 * places of a person's keys. */
const char credential_files[] =
    ".npmrc etc/npmrc lib/node_modules/npm/npmrc pip.conf pip.ini .pypirc .condarc condarc "
    "condarc.d .mambarc credentials credentials.toml conf/settings.xml gradle.properties "
    ".git/config .git-credentials .netrc .env .ssh .gnupg .aws";

/* A cache that no variable names lies below HOME, which is the jail's own. */
const struct toolchain_kind toolchain_kinds[] = {
    /* Cargo's home holds tokens and private crates, so only its programs are lent. rustup has two
     * homes, and either of them stands for both. */
    {.name = "rustup",
     .places = RUSTUP_HOMES,
     .marks = "toolchains settings.toml",
     .companions = "$CARGO_HOME/bin ~/.cargo/bin",
     .programs = "{companion}",
     .variables = "RUSTUP_HOME={folder}",
     .hidden = "$CARGO_HOME/credentials.toml $CARGO_HOME/credentials $CARGO_HOME/config.toml"},
    {.name = "rustup",
     .marks = "bin/rustup bin/cargo env",
     .shown = "bin",
     .companions = RUSTUP_HOMES,
     .programs = "bin",
     .variables = "RUSTUP_HOME={companion}",
     .hidden = "config config.toml"},
    {.name = "nvm",
     .places = "$NVM_DIR ~/.nvm ~/.config/nvm",
     .marks = "nvm.sh versions/node",
     .programs = "{default}",
     .variables = "NVM_DIR={folder}",
     .prefixes = "versions/node/*"},
    {.name = "pyenv",
     .places = "$PYENV_ROOT ~/.pyenv",
     .marks = "shims versions",
     .programs = "shims bin",
     .variables = "PYENV_ROOT={folder}",
     .prefixes = "versions/* versions/*/envs/*"},
    /* Its shims need its settings, which may hold secrets. So the programs are named directly. */
    {.name = "mise",
     .places = "$MISE_DATA_DIR $XDG_DATA_HOME/mise ~/.local/share/mise",
     .marks = "installs shims",
     .shown = "installs",
     .programs = "installs/*/latest/bin installs/*/latest",
     .variables = "JAVA_HOME={folder}/installs/java/latest",
     .prefixes = "installs/*/*"},
    {.name = "conda",
     .places = "~/miniforge3 ~/mambaforge ~/miniconda3 ~/anaconda3 /opt/conda $CONDA_PREFIX "
               "$MAMBA_ROOT_PREFIX/envs/* ~/micromamba/envs/* ~/.local/share/mamba/envs/* "
               "~/.conda/envs/*",
     .marks = "conda-meta",
     .programs = "bin condabin",
     .variables = "CONDA_PREFIX={folder} CONDA_PKGS_DIRS={home}/.conda/pkgs "
                  "CONDA_ENVS_PATH={home}/.conda/envs",
     .prefixes = "envs/*",
     .hidden = "pkgs conda-meta/history conda-meta/state envs/*/conda-meta/history "
               "envs/*/conda-meta/state"},
    /* Go makes its module cache read-only, unless it is told not to. */
    {.name = "go",
     .places = "$GOROOT /usr/local/go /opt/go ~/.local/go ~/.go ~/sdk/*",
     .marks = "bin/go src/runtime",
     .programs = "bin",
     .variables = "GOPATH={home}/go GOFLAGS=-modcacherw"},
    {.name = "sdkman",
     .places = "$SDKMAN_DIR ~/.sdkman",
     .marks = "bin/sdkman-init.sh candidates",
     .shown = "candidates",
     .programs = "candidates/*/current/bin",
     .variables = "JAVA_HOME={folder}/candidates/java/current",
     .prefixes = "candidates/*/*",
     .hidden = "candidates/gradle/*/init.d"},
    {.programs = "bin"},
};

/* Adds what `rest` matches below `base`. */
static void match_below(const char *base, const char *rest, struct string_list *out) {
    const char *star = strchr(rest, '*');
    AUTO_FREE char *path = text_format("%s%.*s", base, star ? (int)(star - rest) : -1, rest);
    AUTO_STRINGS struct string_list names = {0};
    struct error ignored;
    if (!star && file_exists(path))
        string_list_add(out, path);
    if (!star || !folder_list(path, &names, &ignored))
        return;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *next = text_format("%s%s", path, names.items[i]);
        match_below(next, star + 1, out);
    }
}

/* What the pattern starts from, or NULL if that is not set. Moves `pattern` on to the rest. */
static char *take_base(const char *folder, const char **pattern) {
    const char *start = *pattern;
    if (*start != '~' && *start != '$')
        return *start == '/' ? text_copy("") : text_format("%s/", folder);
    *pattern += strcspn(start, "/");
    if (*start == '~')
        return os_user_home();
    AUTO_FREE char *name = text_copy_part(start + 1, (size_t)(*pattern - start) - 1);
    return os_env(name) ? path_with_slashes(os_env(name)) : NULL;
}

void toolchain_match(const char *folder, const char *patterns, struct string_list *out) {
    AUTO_STRINGS struct string_list list = {0};
    string_list_split(&list, patterns ? patterns : "", " ");
    for (size_t i = 0; i < list.count; i++) {
        const char *rest = list.items[i];
        AUTO_FREE char *base = take_base(folder, &rest);
        if (base)
            match_below(base, rest, out);
    }
}

const struct toolchain_kind *toolchain_kind_of(const char *folder) {
    const struct toolchain_kind *kind = toolchain_kinds;
    for (; kind->name; kind++) {
        AUTO_STRINGS struct string_list marks = {0};
        AUTO_STRINGS struct string_list found = {0};
        string_list_split(&marks, kind->marks, " ");
        toolchain_match(folder, kind->marks, &found);
        if (found.count == marks.count)
            break;
    }
    return kind;
}
