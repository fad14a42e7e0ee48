/* server/worker/port_mapping.h: asks the router for a port, by NAT-PMP or UPnP.
 * Any device on the network can answer, with XML, so this runs in a worker that has no files. */
#pragma once

#include "base/stream.h"

#include <stdint.h>

/* From the least telling to the most. */
enum mapping_outcome {
    MAPPING_NO_ROUTER,
    MAPPING_UNSUPPORTED,
    MAPPING_REFUSED,
    MAPPING_NO_PUBLIC_ADDRESS,
    /* The router would forward to another address of this machine than the server's. */
    MAPPING_NOT_LISTENING,
    MAPPING_OPEN,
    MAPPING_CLOSED,
};

struct mapping {
    enum mapping_outcome outcome;
    enum { PROTOCOL_NAT_PMP, PROTOCOL_UPNP } protocol;
    /* The protocol's own, for a refusal; 0 if the router only fell silent. */
    int code;
    /* On the router's outer side. */
    char address[48];
    uint16_t port;
    /* With it, UPnP needs no search. */
    char description_url[256];
};

struct mapping_request {
    /* A check opens the port only if the router has lost it. */
    enum { MAPPING_RENEW, MAPPING_CHECK, MAPPING_CLOSE } action;
    /* Where the server listens. The address is empty if it listens on all. */
    char address[48];
    uint16_t port;
    /* The last one that was open, or only the port that is wished for. */
    struct mapping held;
};

/* Reads a mapping_request, and writes a mapping. */
MUST_CHECK bool port_mapping_serve(const struct reader *input, const struct writer *output,
                                   struct error *err);
