#include "agents/turn/login.h"

#include "agents/turn/inside.h"
#include "agents/turn/login_file.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/units.h"
#include "base/utf8.h"

/* A few refreshes in a run; any more is an agent that scribbles on the file. */
enum { LARGEST_FILE = 256 * KB, MOST_SECRETS = 256 };

struct login {
    const char *home;
    const char *room_path;
    char *host_path;
    char *lock_path;
    struct string_list only;
    struct string_list refreshed;
    struct string_list *secrets;
    /* What the room and the host last both had; NULL if the file is not JSON. */
    json_t *agreed;
};

static char *host_path_of(const struct agent *agent) {
    const char *file = json_get_text(agent->login, "file");
    const char *variable = json_get_text(agent->login, "folder_variable");
    const char *folder = variable ? os_env(variable) : NULL;
    AUTO_FREE char *home = os_user_home();
    return folder ? path_join(folder, path_name(file)) : path_join(home ? home : "~", file);
}

static struct login *login_new(const struct agent *agent) {
    struct login *login = memory_alloc(sizeof *login);
    login->room_path = json_get_text(agent->login, "file");
    login->host_path = host_path_of(agent);
    json_get_strings(agent->login, "only", &login->only);
    json_get_strings(agent->login, "refreshed", &login->refreshed);
    return login;
}

void login_free(struct login *login) {
    if (!login)
        return;
    free(login->host_path);
    free(login->lock_path);
    string_list_free(&login->only);
    string_list_free(&login->refreshed);
    json_decref(login->agreed);
    free(login);
}

static void login_release(struct login **owner) {
    login_free(*owner);
}

static json_t *parse(const struct buffer *text) {
    return json_parse(buffer_text(text), text->size);
}

static bool read_host(const struct login *login, struct buffer *text, struct error *err) {
    if (!file_read(login->host_path, LARGEST_FILE, text, err))
        return false;
    utf8_normalize_file(text);
    return true;
}

/* Sets `text` to the part of the host's file that may enter a room. */
static bool read_lendable(const struct agent *agent, struct login *login, struct buffer *text,
                          struct error *err) {
    bool found = read_host(login, text, err);
    if (!found && err->code != ERROR_NOT_FOUND)
        return false;
    AUTO_JSON json_t *whole = parse(text);
    if (whole) {
        login->agreed = login_file_select(whole, &login->only);
        AUTO_FREE char *selected = json_to_text(login->agreed);
        buffer_resize(text, 0);
        buffer_add_text(text, selected);
    }
    AUTO_STRINGS struct string_list tokens = {0};
    login_file_secrets(text, &tokens);
    if (tokens.count > 0 && (whole || login->only.count == 0))
        return true;
    return error_set(err, ERROR_AGENT_UNAVAILABLE,
                     "%s is not signed in on the host: %s %s; sign in with the CLI, or share a key "
                     "(a login in the system's keychain can't be lent)",
                     agent->info.title, login->host_path, found ? "holds no token" : "is missing");
}

bool login_check(const struct agent *agent, struct error *err) {
    AUTO(login_release) struct login *login = login_new(agent);
    AUTO_BUFFER struct buffer text = {0};
    return read_lendable(agent, login, &text, err);
}

void login_list_secrets(const struct agent *agent, struct string_list *secrets) {
    if (!agent->login)
        return;
    AUTO(login_release) struct login *login = login_new(agent);
    AUTO_BUFFER struct buffer text = {0};
    struct error signed_out;
    if (read_lendable(agent, login, &text, &signed_out))
        login_file_secrets(&text, secrets);
}

bool login_lend(const struct agent *agent, const char *state, const char *home,
                struct string_list *secrets, struct login **out, struct error *err) {
    AUTO(login_release) struct login *login = login_new(agent);
    login->home = home;
    login->secrets = secrets;
    login->lock_path = path_join(state, "login.lock");
    AUTO_BUFFER struct buffer text = {0};
    if (!read_lendable(agent, login, &text, err) ||
        !inside_write(home, login->room_path, text.data, text.size, err))
        return false;
    login_file_secrets(&text, secrets);
    *out = STEAL(login);
    return true;
}

/* Adopts the tokens of `from`, if they are new, into a copy of what was agreed. */
static json_t *refreshed_from(const struct login *login, const json_t *from) {
    AUTO_JSON json_t *next = json_deep_copy(login->agreed);
    if (!login_file_refresh(next, from, &login->refreshed))
        return NULL;
    AUTO_BUFFER struct buffer text = {0};
    AUTO_FREE char *line = json_to_text(next);
    buffer_add_text(&text, line);
    if (login->secrets->count < MOST_SECRETS)
        login_file_secrets(&text, login->secrets);
    return STEAL(next);
}

/* Through a link, as dotfile managers make, and not over it. */
static bool write_host(const struct login *login, const json_t *whole, struct error *err) {
    AUTO_FREE char *path = os_real_path(login->host_path);
    AUTO_FREE char *text = json_to_text(whole);
    if (!path)
        return error_system(err, "cannot find %s", login->host_path);
    return file_replace(path, text, strlen(text), SURVIVE_POWER_CUT, err);
}

static bool write_room(const struct login *login, const json_t *lent, struct error *err) {
    AUTO_FREE char *text = json_to_text(lent);
    return inside_write(login->home, login->room_path, text, strlen(text), err);
}

static json_t *read_room(const struct login *login) {
    AUTO_BUFFER struct buffer text = {0};
    return inside_read(login->home, login->room_path, LARGEST_FILE, &text) ? parse(&text) : NULL;
}

static void agree_on(struct login *login, json_t *lent) {
    json_decref(login->agreed);
    login->agreed = json_incref(lent);
}

bool login_sync(struct login *login, struct error *err) {
    if (!login || !login->agreed)
        return true;
    AUTO_JSON json_t *room = read_room(login);
    AUTO_JSON json_t *from_room = refreshed_from(login, room);

    /* Other runs, and `share` in another process, read and write the host's file too. */
    AUTO_CLOSE int lock = os_open(login->lock_path, OPEN_UPDATE);
    if (lock < 0 || !os_lock(lock, true))
        return error_system(err, "cannot lock %s", login->lock_path);
    AUTO_BUFFER struct buffer text = {0};
    if (!read_host(login, &text, err))
        return err->code == ERROR_NOT_FOUND; /* The owner signed out, and stays so. */
    AUTO_JSON json_t *host = parse(&text);
    AUTO_JSON json_t *from_host = refreshed_from(login, host);

    /* If both moved on, the host's is right: its owner may have signed in anew. */
    if (from_host) {
        if (!write_room(login, from_host, err))
            return false;
        agree_on(login, from_host);
    } else if (from_room && login_file_refresh(host, from_room, &login->refreshed)) {
        if (!write_host(login, host, err))
            return false;
        agree_on(login, from_room);
    }
    return true;
}
