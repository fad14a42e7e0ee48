/* client/remote/race.h: carries one request to whichever of a host's addresses answers.
 *
 * The request sets out for the address that answered last. If it has no connection soon, each
 * other address is asked for /healthz, with no token. Should one of them answer first, the request,
 * of which nothing was sent, takes over that connection. libcurl checks the pin during the
 * handshake, so an address with another key hears nothing. */
#pragma once

#include "client/remote/hosts.h"

#include <curl/curl.h>

struct race;

/* Aims `curl`, whose other options are set, at `path`, and adds it to `multi`. Borrows them all. */
struct race *race_begin(CURLM *multi, CURL *curl, const struct host *host, const char *path);
/* Does what can be done without waiting. True once the request has ended, with its *code. */
bool race_step(struct race *race, CURLcode *code);
/* Always false: says why the request failed, at each address if none could be reached. */
bool race_explain(const struct race *race, CURLcode code, struct error *err);
/* libcurl sends a request again by itself if a kept connection closes with no answer. */
bool race_was_resent(const struct race *race);
/* Takes the handle out of `multi` again. Accepts NULL. */
void race_end(struct race *race);

/* Always false: says what a failure at the address in use means. */
bool race_explain_host(const struct host *host, CURLcode code, struct error *err);
