/* auth/pin.h: has libcurl know a host by its key alone. */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

/* False if libcurl can't pin. The handle then goes on asking the authorities. */
bool pin_trust_only(CURL *curl, const char *pin);
