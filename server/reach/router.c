#include "server/reach/router.h"

#include "auth/host_url.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "gateway/proxy/address_guard.h"
#include "sandbox/probe/machine.h"
#include "server/worker/port_mapping.h"
#include "server/worker/worker.h"

#define NEXT_WAY                                                                                   \
    "go through a server that you can log in to, with `guestroom reach --via USER@SERVER:7443`."

/* A router that restarts, or gets a new address, is not sure to tell anyone. */
enum {
    CHECK_EVERY_MS = 15000,
    RENEW_EVERY_MS = 60000,
    FIRST_RETRY_MS = 2000,
    LAST_RETRY_MS = 30000
};

/* Trusts nothing in the answer: the worker has read what any device on the network cared to send.
 */
static bool ask(const struct mapping_request *request, struct mapping *out, struct error *err) {
    AUTO_WORKER struct worker *worker = NULL;
    size_t got = 0;
    if (!worker_start(&(struct tree_job){.kind = JOB_MAP_PORT}, &worker, err))
        return false;
    struct writer input = worker_input(worker);
    struct reader output = worker_output(worker);
    if (!writer_write(&input, request, sizeof *request, err) ||
        !reader_fill(&output, out, sizeof *out, &got, err))
        return false;
    out->address[sizeof out->address - 1] = '\0';
    out->description_url[sizeof out->description_url - 1] = '\0';
    struct ip_address address;
    bool has_address = ip_parse(out->address, &address);
    text_store(out->address, sizeof out->address, has_address ? ip_show(&address).text : "");
    bool is_usable = has_address && !address_guard(&address, NULL, 0) && out->port != 0;
    return (got == sizeof *out && (out->outcome != MAPPING_OPEN || is_usable)) ||
           error_set(err, ERROR_SYSTEM, "its answer makes no sense");
}

static void report_absence(struct way_task *task) {
    struct machine machine = machine_read("/");
    way_fail(task,
             machine.wsl == WSL_2
                 ? "WSL2 finds the router only with networkingMode=mirrored in .wslconfig. Set "
                   "that, and switch UPnP on in the router's settings. Or " NEXT_WAY
             : machine.in_container
                 ? "A container finds the router only if it shares the machine's network. See to "
                   "that, and switch UPnP on in the router's settings. Or " NEXT_WAY
                 : "Switch one of them on in the router's settings, or forward the port there by "
                   "hand and invite with --url. Or " NEXT_WAY,
             "No router answers by UPnP or NAT-PMP.");
}

static void report(struct way_task *task, const struct mapping *mapping) {
    const char *protocol = mapping->protocol == PROTOCOL_UPNP ? "UPnP" : "NAT-PMP";
    AUTO_FREE char *how = text_format("The router says by %s that it forwards this port. That was "
                                      "not tried from outside.",
                                      protocol);
    AUTO_FREE char *code = text_format("error %d", mapping->code);
    switch (mapping->outcome) {
    case MAPPING_OPEN:
        way_set_url(task, mapping->address, mapping->port);
        way_succeed(task, mapping->address, how);
        break;
    case MAPPING_NO_PUBLIC_ADDRESS:
        way_fail(task, "No port on it would help, so " NEXT_WAY,
                 "The router has no public address%s%s: it is behind a carrier's NAT or another "
                 "router, or it is offline.",
                 *mapping->address ? ", only " : "", mapping->address);
        break;
    case MAPPING_REFUSED:
        way_fail(task,
                 "Let this machine open ports in the router's settings, or forward the port there "
                 "by hand and invite with --url. Or " NEXT_WAY,
                 "The router refuses to open a port (%s: %s).", protocol,
                 mapping->code ? code : "no answer");
        break;
    case MAPPING_NOT_LISTENING:
        way_fail(task, "Serve with --listen 0.0.0.0:PORT. Or " NEXT_WAY,
                 "The router can't reach %s, where the server listens.", task->listener.host);
        break;
    case MAPPING_UNSUPPORTED:
        way_fail(task, "Forward the port by hand and invite with --url. Or " NEXT_WAY,
                 "On this system guestroom can't ask a router for a port.");
        break;
    default:
        report_absence(task);
    }
}

static struct mapping_request first_request(struct way_task *task) {
    struct mapping_request request = {.port = task->listener.port};
    struct authority earlier;
    /* Invites that are out name the last run's port. */
    request.held.port =
        host_url_split(way_state_of(task).url, &earlier) ? earlier.port : request.port;
    if (!host_is_wildcard(task->listener.host) && host_looks_numeric(task->listener.host))
        text_store(request.address, sizeof request.address, task->listener.host);
    return request;
}

void router_keep_open(struct way_task *task) {
    if (host_is_loopback(task->listener.host)) {
        report(task, &(struct mapping){.outcome = MAPPING_NOT_LISTENING});
        return;
    }
    struct mapping_request request = first_request(task);
    struct mapping mapping;
    struct error err;
    int64_t renew_ms = 0;
    int64_t pause_ms = 0;
    int64_t retry_ms = FIRST_RETRY_MS;
    while (way_pause(task, pause_ms)) {
        request.action = os_steady_ms() >= renew_ms ? MAPPING_RENEW : MAPPING_CHECK;
        bool answered = ask(&request, &mapping, &err);
        if (answered)
            report(task, &mapping);
        else
            way_fail(task, "If that goes on, " NEXT_WAY, "The router could not be asked: %s.",
                     err.message);
        if (answered && mapping.outcome == MAPPING_OPEN) {
            request.held = mapping;
            if (request.action == MAPPING_RENEW)
                renew_ms = os_steady_ms() + RENEW_EVERY_MS;
            pause_ms = CHECK_EVERY_MS;
            retry_ms = FIRST_RETRY_MS;
        } else {
            pause_ms = retry_ms;
            retry_ms = SMALLER(2 * retry_ms, LAST_RETRY_MS);
        }
    }
    request.action = MAPPING_CLOSE;
    if (request.held.outcome == MAPPING_OPEN &&
        (!ask(&request, &mapping, &err) || mapping.outcome != MAPPING_CLOSED))
        fputs("guestroom: the router did not take its port back; its lease will run out\n", stderr);
}
