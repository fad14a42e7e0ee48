#include "client/remote/race.h"

#include "auth/host_url.h"
#include "auth/pin.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "gateway/proxy/address_guard.h"

enum { CONNECT_SECONDS = 15, HEAD_START_MS = 250 };

struct lane {
    /* Asks for /healthz, while it does. */
    CURL *probe;
    /* CURLE_OK until the address has failed. */
    CURLcode failure;
};

struct race {
    CURLM *multi;
    CURL *curl;
    const struct host *host;
    char *path;
    struct string_list urls;
    /* One for each URL. */
    struct lane *lanes;
    /* The lane that the request itself is on. */
    size_t chosen;
    int64_t others_start_ms;
    bool others_started;
    /* The request has a connection with the right key, and so is being sent. */
    bool connected;
    bool was_resent;
};

/* False if libcurl can't pin. */
static bool aim(CURL *curl, const char *pin, const char *address, const char *path) {
    AUTO_FREE char *url = text_format("%s%s", address, path);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "guestroom/" GUESTROOM_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075700
    /* Or else a loser's name lookup is waited for. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
#endif
    return pin_trust_only(curl, pin);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature. */
static int on_connected(void *context, char *remote, char *local, int remote_port, int local_port) {
    (void)remote, (void)local, (void)remote_port, (void)local_port;
    struct race *race = context;
    race->was_resent = race->connected;
    race->connected = true;
    addresses_note_answer(race->host->addresses, race->urls.items[race->chosen]);
    return CURL_PREREQFUNC_OK;
}

static void send_by(struct race *race, size_t lane) {
    race->chosen = lane;
    curl_multi_remove_handle(race->multi, race->curl);
    if (aim(race->curl, race->host->pin, race->urls.items[lane], race->path))
        curl_multi_add_handle(race->multi, race->curl);
    else
        race->lanes[lane].failure = CURLE_NOT_BUILT_IN;
}

struct race *race_begin(CURLM *multi, CURL *curl, const struct host *host, const char *path) {
    struct race *race = memory_alloc(sizeof *race);
    *race = (struct race){multi, curl, host, .path = text_copy(path)};
    bool has_favourite = addresses_list(host->addresses, &race->urls);
    race->lanes = memory_alloc(race->urls.count * sizeof *race->lanes);
    race->others_start_ms = os_steady_ms() + (has_favourite ? HEAD_START_MS : 0);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, on_connected);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, race);
    send_by(race, 0);
    return race;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl's signature. */
static size_t drop_body(char *bytes, size_t one, size_t size, void *context) {
    (void)bytes, (void)context;
    return one * size;
}

static void start_probes(struct race *race) {
    race->others_started = true;
    for (size_t i = 1; i < race->urls.count; i++) {
        CURL *probe = race->lanes[i].probe = curl_easy_init();
        if (!probe)
            abort();
        aim(probe, race->host->pin, race->urls.items[i], "/healthz");
        curl_easy_setopt(probe, CURLOPT_WRITEFUNCTION, drop_body);
        curl_easy_setopt(probe, CURLOPT_TIMEOUT, (long)CONNECT_SECONDS);
        curl_multi_add_handle(race->multi, probe);
    }
}

static void end_probe(struct race *race, struct lane *lane) {
    if (!lane->probe)
        return;
    curl_multi_remove_handle(race->multi, lane->probe);
    curl_easy_cleanup(STEAL(lane->probe));
}

static void end_probes(struct race *race) {
    for (size_t i = 0; i < race->urls.count; i++)
        end_probe(race, &race->lanes[i]);
}

static void finish_probe(struct race *race, const CURL *probe, CURLcode code) {
    size_t lane = 0;
    while (race->lanes[lane].probe != probe)
        lane++;
    race->lanes[lane].failure = code;
    end_probe(race, &race->lanes[lane]);
    if (code == CURLE_OK && !race->connected) {
        end_probes(race);
        send_by(race, lane);
    }
}

static bool is_probing(const struct race *race) {
    for (size_t i = 0; i < race->urls.count; i++)
        if (race->lanes[i].probe)
            return true;
    return false;
}

bool race_step(struct race *race, CURLcode *code) {
    int count = 0;
    *code = CURLE_ABORTED_BY_CALLBACK;
    if (curl_multi_perform(race->multi, &count) != CURLM_OK)
        return true;
    for (const CURLMsg *done; (done = curl_multi_info_read(race->multi, &count));) {
        if (done->easy_handle != race->curl) {
            finish_probe(race, done->easy_handle, done->data.result);
        } else if (race->connected) {
            *code = done->data.result;
            return true;
        } else {
            race->lanes[race->chosen].failure = done->data.result;
        }
    }
    CURLcode failure = race->lanes[race->chosen].failure;
    if (race->connected)
        end_probes(race);
    else if (!race->others_started && (failure || os_steady_ms() >= race->others_start_ms))
        start_probes(race);
    if (failure == CURLE_OK || is_probing(race))
        return false;
    *code = failure;
    return true;
}

bool race_was_resent(const struct race *race) {
    return race->was_resent;
}

void race_end(struct race *race) {
    if (!race)
        return;
    end_probes(race);
    curl_multi_remove_handle(race->multi, race->curl);
    string_list_free(&race->urls);
    free(race->lanes);
    free(race->path);
    free(race);
}

static bool is_local(const char *url) {
    struct authority authority;
    struct ip_address address;
    return host_url_split(url, &authority) && ip_parse(authority.host, &address) &&
           ip_is_private(&address);
}

static bool key_has_changed(const char *url, const char *tried, struct error *err) {
    return error_set(err, ERROR_PIN_MISMATCH,
                     "THE HOST'S KEY HAS CHANGED: the server at %s does not hold the key that "
                     "its invite named. Someone may be posing as it, so nothing was sent. If "
                     "its owner says that the key is new, join again with a new invite%s%s",
                     url, *tried ? ". Tried:" : "", tried);
}

bool race_explain_host(const struct host *host, CURLcode code, struct error *err) {
    AUTO_FREE char *url = addresses_current(host->addresses);
    if (code == CURLE_SSL_PINNEDPUBKEYNOTMATCH)
        return key_has_changed(url, "", err);
    return error_set(err, ERROR_UNREACHABLE,
                     "cannot reach %s: %s; check your network, and that the host is serving", url,
                     curl_easy_strerror(code));
}

static const char *failure_in_words(CURLcode code) {
    switch (code) {
    case CURLE_SSL_PINNEDPUBKEYNOTMATCH:
        return "another key answers, so nothing was sent";
    case CURLE_NOT_BUILT_IN:
        return "this libcurl can't check a pinned key, so nothing was sent";
    case CURLE_COULDNT_RESOLVE_HOST:
        return "the name is unknown";
    case CURLE_COULDNT_CONNECT:
        return "refused, or no route";
    case CURLE_OPERATION_TIMEDOUT:
        return "no answer";
    case CURLE_SSL_CONNECT_ERROR:
        return "something answers, but not with TLS";
    default:
        return curl_easy_strerror(code);
    }
}

bool race_explain(const struct race *race, CURLcode code, struct error *err) {
    if (race->connected || race->chosen > 0 || race->lanes[0].failure == CURLE_OK)
        return race_explain_host(race->host, code, err);
    AUTO_BUFFER struct buffer tried = {0};
    bool all_local = true;
    for (size_t i = 0; i < race->urls.count; i++) {
        buffer_format(&tried, "\n  %s: %s", race->urls.items[i],
                      failure_in_words(race->lanes[i].failure));
        all_local = all_local && is_local(race->urls.items[i]);
    }
    /* At another address, such as a private one on another network, a stranger is no surprise. */
    if (code == CURLE_SSL_PINNEDPUBKEYNOTMATCH)
        return key_has_changed(race->urls.items[0], race->urls.count > 1 ? buffer_text(&tried) : "",
                               err);
    return error_set(
        err, ERROR_UNREACHABLE,
        "cannot reach %s. Tried:%s\nCheck your network, and ask its owner whether `guestroom "
        "serve` is running. %s For another address, join with a new invite, or use `guestroom "
        "hosts --set-url` if you have joined",
        race->host->name, buffer_text(&tried),
        all_local ? "Such an address works only on the host's own network or VPN; from elsewhere, "
                    "ask for `guestroom serve --open-port` or `--via`."
                  : "`guestroom reach` shows them the host's present addresses.");
}
