#include "sandbox/environment.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "policy/host_rule.h"

struct builder {
    const struct environment_spec *spec;
    bool windows;
    struct string_list *out;
};

struct home_folder {
    const char *variable;
    const char *path;
};

static const struct home_folder xdg_folders[] = {
    {"XDG_CONFIG_HOME", ".config"},
    {"XDG_CACHE_HOME", ".cache"},
    {"XDG_DATA_HOME", ".local/share"},
    {"XDG_STATE_HOME", ".local/state"},
};
static const struct home_folder windows_folders[] = {
    {"APPDATA", "AppData/Roaming"},
    {"LOCALAPPDATA", "AppData/Local"},
};

/* Kept where the host's files are seen, since its programs may need them. */
static const char *const kept_on_host[] = {
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "DEVELOPER_DIR", "SDKROOT",
};
static const char *const kept_on_windows[] = {
    "SystemRoot",
    "SystemDrive",
    "WINDIR",
    "ComSpec",
    "PATHEXT",
    "OS",
    "ProgramFiles",
    "ProgramFiles(x86)",
    "ProgramData",
    "NUMBER_OF_PROCESSORS",
    "PROCESSOR_ARCHITECTURE",
};

/* Takes `variable`, a NAME=VALUE, and puts it in the place of any of that name. */
static void put(struct builder *builder, char *variable) {
    AUTO_FREE char *start = text_copy_part(variable, strcspn(variable, "=") + 1);
    for (size_t i = 0; i < builder->out->count; i++) {
        char **item = &builder->out->items[i];
        if (builder->windows ? text_starts_with_any_case(*item, start)
                             : text_starts_with(*item, start)) {
            free(*item);
            *item = variable;
            return;
        }
    }
    string_list_adopt(builder->out, variable);
}

static void set(struct builder *builder, const char *name, const char *value) {
    put(builder, text_format("%s=%s", name, value));
}

static void set_path(struct builder *builder, const char *name, const char *path) {
    AUTO_FREE char *native = text_copy(path);
    for (char *slash; builder->windows && (slash = strchr(native, '/'));)
        *slash = '\\';
    set(builder, name, native);
}

static void keep(struct builder *builder, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (builder->spec->host_variable(names[i]))
            set(builder, names[i], builder->spec->host_variable(names[i]));
}

static void set_home_folders(struct builder *builder, const struct home_folder *folders,
                             size_t count) {
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *path = path_join(builder->spec->view->home, folders[i].path);
        set_path(builder, folders[i].variable, path);
    }
}

static bool has_drive(const char *path) {
    return path[0] != '\0' && path[1] == ':';
}

/* Without relative entries, which would lead into the project. */
static void set_search_path(struct builder *builder, const struct string_list *first) {
    const char *separator = builder->windows ? ";" : ":";
    const char *own = builder->spec->search_path;
    const char *path = own ? own : builder->spec->host_variable("PATH");
    AUTO_STRINGS struct string_list all = {0};
    string_list_add_all(&all, first);
    string_list_split(&all, path ? path : "/usr/local/bin:/usr/bin:/bin", separator);
    AUTO_STRINGS struct string_list absolute = {0};
    for (size_t i = 0; i < all.count; i++)
        if (builder->windows ? has_drive(all.items[i]) : all.items[i][0] == '/')
            string_list_add(&absolute, all.items[i]);
    AUTO_FREE char *joined = string_list_join(&absolute, separator);
    set(builder, "PATH", joined);
}

static void set_for_host_files(struct builder *builder) {
    keep(builder, kept_on_host, COUNT_OF(kept_on_host));
    /* Or git would take a repository above the state folder, such as the user's dotfiles. */
    AUTO_FREE char *above = path_parent(builder->spec->view->project);
    set(builder, "GIT_CEILING_DIRECTORIES", above);
}

static void set_for_windows(struct builder *builder) {
    const char *home = builder->spec->view->home;
    keep(builder, kept_on_windows, COUNT_OF(kept_on_windows));
    set_path(builder, "USERPROFILE", home);
    set_home_folders(builder, windows_folders, COUNT_OF(windows_folders));
    if (has_drive(home)) {
        put(builder, text_format("HOMEDRIVE=%.2s", home));
        set_path(builder, "HOMEPATH", home + 2);
    }
    set(builder, "USERNAME", "guest");
}

static void set_for_posix(struct builder *builder) {
    set(builder, "USER", "guest");
    set(builder, "LOGNAME", "guest");
    set(builder, "PWD", builder->spec->view->project);
    set(builder, "LANG", text_equal(builder->spec->system, "macos") ? "en_US.UTF-8" : "C.UTF-8");
    if (builder->spec->policy->on[CONTROL_SHELL])
        set(builder, "SHELL", file_exists("/bin/bash") ? "/bin/bash" : "/bin/sh");
}

static void set_in_both_cases(struct builder *builder, const char *name, const char *value) {
    AUTO_FREE char *lower = text_lower(text_copy(name));
    set(builder, lower, value);
    set(builder, name, value);
}

static bool is_listed(const struct policy *policy, const char *host) {
    for (size_t i = 0; i < policy->allowed_hosts.count; i++) {
        struct authority listed;
        if (authority_parse(policy->allowed_hosts.items[i], &listed) &&
            text_equal(listed.host, host))
            return true;
    }
    return false;
}

/* A project's tests must reach the servers that they start, so loopback bypasses the proxy. A name
 * that the operator lists means the host instead, and then only the model calls do. */
static void list_direct_hosts(const struct environment_spec *spec, const char *gateway,
                              struct string_list *out) {
    static const char *const other_names[] = {"::1", "0.0.0.0", JAIL_HOST_NAME,
                                              "localhost.localdomain", "ip6-localhost"};
    string_list_add(out, is_listed(spec->policy, "127.0.0.1") ? gateway : "127.0.0.1");
    /* Some programs take the second to cover localhost itself. */
    if (!is_listed(spec->policy, "localhost"))
        string_list_split(out, spec->view->has_own_loopback ? "localhost .localhost" : "localhost",
                          " ");
    for (size_t i = 0; spec->view->has_own_loopback && i < COUNT_OF(other_names); i++)
        if (!is_listed(spec->policy, other_names[i]))
            string_list_add(out, other_names[i]);
}

/* Java reads properties instead of the variables, and Maven only if it is told to. */
static void set_java_proxy(struct builder *builder, const char *gateway,
                           const struct string_list *direct) {
    const char *port = strchr(gateway, ':') + 1;
    AUTO_BUFFER struct buffer options = {0};
    const char *const schemes[] = {"http", "https"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        buffer_format(&options, "-D%s.proxyHost=127.0.0.1 -D%s.proxyPort=%s ", schemes[i],
                      schemes[i], port);
    buffer_add_text(&options,
                    "-Daether.connector.http.useSystemProperties=true -Dhttp.nonProxyHosts=");
    /* To any list but an empty one, Java adds both of these. */
    bool lists_loopback = is_listed(builder->spec->policy, "localhost") ||
                          is_listed(builder->spec->policy, "127.0.0.1");
    for (size_t i = 0; !lists_loopback && i < direct->count; i++) {
        const char *host = direct->items[i];
        buffer_format(&options, "%s%s%s", i > 0 ? "|" : "", *host == '.' ? "*" : "",
                      text_equal(host, "::1") ? "[::1]" : host);
    }
    set(builder, "JAVA_TOOL_OPTIONS", buffer_text(&options));
}

static void set_proxy(struct builder *builder) {
    const struct environment_spec *spec = builder->spec;
    const char *gateway = spec->view->gateway_url + strlen("http://");
    AUTO_FREE char *url = spec->view->has_own_loopback
                              ? text_copy(spec->view->gateway_url)
                              : text_format("http://guestroom:%s@%s", spec->gateway_key, gateway);
    AUTO_STRINGS struct string_list direct = {0};
    list_direct_hosts(spec, gateway, &direct);
    AUTO_FREE char *listed = string_list_join(&direct, ",");
    set_in_both_cases(builder, "HTTP_PROXY", url);
    set_in_both_cases(builder, "HTTPS_PROXY", url);
    set_in_both_cases(builder, "NO_PROXY", listed);
    set(builder, "NODE_USE_ENV_PROXY", "1");
    /* Elsewhere the proxy wants a password, which these can't be given. */
    if (spec->view->has_own_loopback) {
        set_java_proxy(builder, gateway, &direct);
        set(builder, "GIT_PROXY_COMMAND", JAIL_CONNECT);
    }
}

void environment_build(const struct environment_spec *spec, const struct launch *launch,
                       struct string_list *out) {
    struct builder builder = {spec, text_equal(spec->system, "windows"), out};
    set_path(&builder, "HOME", spec->view->home);
    set_home_folders(&builder, xdg_folders, COUNT_OF(xdg_folders));
    const char *const temps[] = {"TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR"};
    for (size_t i = 0; i < COUNT_OF(temps); i++)
        set_path(&builder, temps[i], spec->temp);
    /* There Claude Code ignores TMPDIR for /tmp, and exits if it can't write in it. */
    if (text_equal(spec->system, "macos"))
        set(&builder, "CLAUDE_CODE_TMPDIR", spec->temp);
    set(&builder, "TERM", "dumb");
    keep(&builder, (const char *[]){"TZ"}, 1);

    set_search_path(&builder, &launch->search_first);
    if (!spec->search_path)
        set_for_host_files(&builder);
    if (builder.windows)
        set_for_windows(&builder);
    else
        set_for_posix(&builder);

    /* With no jail and the network on, the host means its whole network: a proxy would only stand
     * between well-behaved programs and the LAN. */
    if (spec->policy->on[CONTROL_JAIL] || !spec->policy->on[CONTROL_NETWORK])
        set_proxy(&builder);

    for (size_t i = 0; i < launch->environment.count; i++)
        put(&builder, text_copy(launch->environment.items[i]));
}

void environment_folders(const char *system, const char *home, struct string_list *out) {
    /* The XDG standard has programs make their own. */
    for (size_t i = 0; text_equal(system, "windows") && i < COUNT_OF(windows_folders); i++)
        string_list_adopt(out, path_join(home, windows_folders[i].path));
}
