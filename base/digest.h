/* base/digest.h: what differs between versions of Nettle. */
#pragma once

#include <nettle/version.h>

/* Calls one of Nettle's *_digest functions, which took the digest's size before version 4. */
#if NETTLE_VERSION_MAJOR < 4
#define HASHING_DIGEST(function, state, size, out) function(state, size, out)
#else
#define HASHING_DIGEST(function, state, size, out) function(state, out)
#endif
