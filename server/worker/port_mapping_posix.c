#include "server/worker/port_mapping.h"

#include "base/os/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/units.h"
#include "gateway/proxy/address_guard.h"
#include "sandbox/confine.h"

#include <arpa/inet.h>
#include <miniupnpc.h>
#include <natpmp.h>
#include <stdatomic.h>
#include <upnpcommands.h>

enum {
    LEASE_SECONDS = 600,
    /* The first question finds out whether the router speaks it at all. */
    NAT_PMP_ADDRESS_MS = 1000,
    NAT_PMP_MAPPING_MS = 5000,
    SEARCH_MS = 1500,
    SEARCH_HOPS = 2,
    /* The library waits for as long as a device goes on sending. */
    ALL_MS = 15000,
    NAP_MS = 10,
    PORTS_TRIED = 8,
    MEMORY_MB = 256,
    NAT_PMP_OFFLINE = 3,
    UPNP_PORT_TAKEN = 718,
    UPNP_ONLY_PERMANENT = 725,
};

struct job {
    struct mapping_request request;
    natpmp_t gateway;
    bool has_gateway;
    struct mapping answer;
    atomic_bool done;
};

/* Whether a port could be of use. If not, the mapping says why. */
static bool is_worth_asking(const struct mapping_request *request, const char *own_address,
                            struct mapping *mapping) {
    struct ip_address outer;
    if (!ip_parse(mapping->address, &outer) || text_equal(mapping->address, "0.0.0.0"))
        *mapping->address = '\0';
    if (*mapping->address == '\0' || address_guard(&outer, NULL, 0))
        mapping->outcome = MAPPING_NO_PUBLIC_ADDRESS;
    else if (*request->address && !text_equal(request->address, own_address))
        mapping->outcome = MAPPING_NOT_LISTENING;
    else
        return true;
    return false;
}

/* `sent` is what sending the question gave. False leaves the cause in the mapping. */
static bool await_nat_pmp(natpmp_t *gateway, int sent, int type, natpmpresp_t *response,
                          struct mapping *mapping) {
    *response = (natpmpresp_t){0};
    bool asks_address = type == NATPMP_RESPTYPE_PUBLICADDRESS;
    int64_t end = os_steady_ms() + (asks_address ? NAT_PMP_ADDRESS_MS : NAT_PMP_MAPPING_MS);
    while (sent >= 0 && os_steady_ms() < end) {
        socket_wait(&(struct socket_watch){gateway->s, .read = true}, 1, 5 * NAP_MS);
        int result = readnatpmpresponseorretry(gateway, response);
        if (result == 0 && response->type == type)
            return true;
        /* Older libraries take a second answer to the last question for this one's. */
        if (result == 0)
            gateway->has_pending_request = 1;
        else if (result != NATPMP_TRYAGAIN)
            break;
    }
    mapping->code = response->resultcode;
    mapping->outcome = MAPPING_REFUSED;
    if (asks_address && mapping->code == 0)
        mapping->outcome = MAPPING_NO_ROUTER;
    else if (asks_address && mapping->code == NAT_PMP_OFFLINE)
        mapping->outcome = MAPPING_NO_PUBLIC_ADDRESS;
    return false;
}

static bool learn_nat_pmp_address(struct job *job, struct mapping *mapping) {
    natpmpresp_t response;
    if (!await_nat_pmp(&job->gateway, sendpublicaddressrequest(&job->gateway),
                       NATPMP_RESPTYPE_PUBLICADDRESS, &response, mapping))
        return false;
    inet_ntop(AF_INET, &response.pnu.publicaddress.addr, mapping->address, sizeof mapping->address);
    struct sockaddr_in own = {0};
    char own_address[INET_ADDRSTRLEN] = "";
    if (getsockname(job->gateway.s, (struct sockaddr *)&own, &(socklen_t){sizeof own}) == 0)
        inet_ntop(AF_INET, &own.sin_addr, own_address, sizeof own_address);
    return is_worth_asking(&job->request, own_address, mapping);
}

/* The protocol has no way to look at a mapping, so a check renews it too. */
static struct mapping ask_by_nat_pmp(struct job *job) {
    const struct mapping_request *request = &job->request;
    struct mapping mapping = {.protocol = PROTOCOL_NAT_PMP};
    bool closes = request->action == MAPPING_CLOSE;
    natpmpresp_t response;
    if (!job->has_gateway || (!closes && !learn_nat_pmp_address(job, &mapping)))
        return mapping;
    int sent =
        sendnewportmappingrequest(&job->gateway, NATPMP_PROTOCOL_TCP, request->port,
                                  closes ? 0 : request->held.port, closes ? 0 : LEASE_SECONDS);
    if (await_nat_pmp(&job->gateway, sent, NATPMP_RESPTYPE_TCPPORTMAPPING, &response, &mapping)) {
        mapping.outcome = closes ? MAPPING_CLOSED : MAPPING_OPEN;
        mapping.port = response.pnu.newportmapping.mappedpublicport;
    }
    return mapping;
}

/* Never freed: the process ends with its one answer. */
struct upnp_router {
    struct UPNPUrls urls;
    struct IGDdatas description;
    char own_address[64];
    char own_port[8];
};

static bool search_upnp(struct upnp_router *router) {
    int failure = 0;
    /* The empty path keeps it from asking minissdpd. */
    struct UPNPDev *devices =
        upnpDiscover(SEARCH_MS, NULL, "", UPNP_LOCAL_PORT_ANY, 0, SEARCH_HOPS, &failure);
#if MINIUPNPC_API_VERSION >= 18
    int found = UPNP_GetValidIGD(devices, &router->urls, &router->description, router->own_address,
                                 sizeof router->own_address, NULL, 0);
#else
    int found = UPNP_GetValidIGD(devices, &router->urls, &router->description, router->own_address,
                                 sizeof router->own_address);
#endif
    freeUPNPDevlist(devices);
    return found > 0;
}

/* What UPNP_GetValidIGD returns for a device that is no router differs between versions. */
static bool is_router(const struct upnp_router *router) {
    return router->urls.controlURL && router->urls.rootdescURL &&
           *router->description.first.servicetype;
}

static bool find_upnp(const struct mapping_request *request, struct upnp_router *router) {
    const char *known = request->held.description_url;
    if (*known &&
        UPNP_GetIGDFromUrl(known, &router->urls, &router->description, router->own_address,
                           sizeof router->own_address) &&
        is_router(router) && UPNPIGD_IsConnected(&router->urls, &router->description))
        return true;
    return search_upnp(router) && is_router(router);
}

enum holder { HELD_BY_NOBODY, HELD_BY_US, HELD_BY_ANOTHER };

static enum holder holder_of(const struct upnp_router *router, const char *port) {
    char address[40] = "";
    char inner_port[6] = "";
    char title[80];
    char enabled[4];
    char lease[16];
    if (UPNP_GetSpecificPortMappingEntry(router->urls.controlURL,
                                         router->description.first.servicetype, port, "TCP", NULL,
                                         address, inner_port, title, enabled, lease) != 0)
        return HELD_BY_NOBODY;
    return text_equal(address, router->own_address) && text_equal(inner_port, router->own_port)
               ? HELD_BY_US
               : HELD_BY_ANOTHER;
}

static int add_upnp(const struct upnp_router *router, const char *port, int lease_seconds) {
    AUTO_FREE char *lease = text_format("%d", lease_seconds);
    return UPNP_AddPortMapping(router->urls.controlURL, router->description.first.servicetype, port,
                               router->own_port, router->own_address, "guestroom", "TCP", NULL,
                               lease);
}

/* Returns UPnP's error, or 0. */
static int open_upnp(const struct upnp_router *router, uint16_t number, bool renews) {
    AUTO_FREE char *port = text_format("%u", number);
    enum holder holder = holder_of(router, port);
    if (holder == HELD_BY_ANOTHER)
        return UPNP_PORT_TAKEN;
    if (holder == HELD_BY_US && !renews)
        return 0;
    int code = add_upnp(router, port, LEASE_SECONDS);
    if (code == UPNP_ONLY_PERMANENT)
        code = add_upnp(router, port, 0);
    /* Some routers refuse to renew what they hold. Its lease then ends, and a check finds that. */
    return holder == HELD_BY_US ? 0 : code;
}

static bool close_upnp(const struct upnp_router *router, uint16_t number) {
    AUTO_FREE char *port = text_format("%u", number);
    if (holder_of(router, port) == HELD_BY_ANOTHER)
        return true;
    return UPNP_DeletePortMapping(router->urls.controlURL, router->description.first.servicetype,
                                  port, "TCP", NULL) == 0;
}

static struct mapping ask_by_upnp(struct job *job) {
    const struct mapping_request *request = &job->request;
    struct mapping mapping = {.protocol = PROTOCOL_UPNP};
    struct upnp_router router = {0};
    snprintf(router.own_port, sizeof router.own_port, "%u", request->port);
    if (!find_upnp(request, &router))
        return mapping;
    if (request->action == MAPPING_CLOSE) {
        mapping.outcome =
            close_upnp(&router, request->held.port) ? MAPPING_CLOSED : MAPPING_REFUSED;
        return mapping;
    }
    text_store(mapping.description_url, sizeof mapping.description_url, router.urls.rootdescURL);
    UPNP_GetExternalIPAddress(router.urls.controlURL, router.description.first.servicetype,
                              mapping.address);
    if (!is_worth_asking(request, router.own_address, &mapping))
        return mapping;
    mapping.code = UPNP_PORT_TAKEN;
    for (unsigned i = 0; i < PORTS_TRIED && mapping.code == UPNP_PORT_TAKEN; i++) {
        unsigned next = request->held.port + i;
        mapping.port = (uint16_t)(next > UINT16_MAX ? next - PORTS_TRIED : next);
        mapping.code = open_upnp(&router, mapping.port, request->action == MAPPING_RENEW);
    }
    mapping.outcome = mapping.code == 0 ? MAPPING_OPEN : MAPPING_REFUSED;
    return mapping;
}

/* NAT-PMP comes first, as it needs no search, unless the port is held by UPnP. */
static void *ask(void *context) {
    struct job *job = context;
    bool upnp_first = job->request.held.protocol == PROTOCOL_UPNP;
    job->answer = (upnp_first ? ask_by_upnp : ask_by_nat_pmp)(job);
    if (job->answer.outcome != MAPPING_OPEN && job->request.action != MAPPING_CLOSE) {
        struct mapping second = (upnp_first ? ask_by_nat_pmp : ask_by_upnp)(job);
        if (second.outcome > job->answer.outcome)
            job->answer = second;
    }
    job->done = true;
    return NULL;
}

bool port_mapping_serve(const struct reader *input, const struct writer *output,
                        struct error *err) {
    /* The thread may outlive this call. */
    static struct job job;
    size_t got = 0;
    /* It reads the routing table, which a confined process can't. */
    job.has_gateway = initnatpmp(&job.gateway, 0, 0) == 0;
    if (!reader_fill(input, &job.request, sizeof job.request, &got, err) ||
        !confine_self_online(MEMORY_MB * MB, err) || !thread_start(ask, &job, NULL, err))
        return false;
    for (int64_t end = os_steady_ms() + ALL_MS; !job.done && os_steady_ms() < end;)
        os_sleep_ms(NAP_MS);
    const struct mapping silence = {.outcome = MAPPING_NO_ROUTER};
    return writer_write(output, job.done ? &job.answer : &silence, sizeof silence, err);
}
