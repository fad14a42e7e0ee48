#include "auth/pin.h"

bool pin_trust_only(CURL *curl, const char *pin) {
    /* The pin takes the place of the authorities, so they are turned off only once it is set. */
    if (curl_easy_setopt(curl, CURLOPT_PINNEDPUBLICKEY, pin) != CURLE_OK)
        return false;
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    /* Or else they are loaded all the same, which takes longer than a whole turn. */
    curl_easy_setopt(curl, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    return true;
}
