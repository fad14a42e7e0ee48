/* Preloaded, it makes libcurl one that was built without support for pinned keys. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <stdarg.h>

CURLcode(curl_easy_setopt)(CURL *curl, CURLoption option, ...) {
    if (option == CURLOPT_PINNEDPUBLICKEY)
        return CURLE_NOT_BUILT_IN;
    va_list rest;
    va_start(rest, option);
    /* On a 64-bit system, every kind of value is passed as a pointer is. */
    void *value = va_arg(rest, void *);
    va_end(rest);
    CURLcode (*real)(CURL *, CURLoption, ...) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "curl_easy_setopt");
    return real(curl, option, value);
}
