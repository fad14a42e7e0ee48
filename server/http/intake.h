/* server/http/intake.h: receives a body that brings a project, a run's fields, or both.
 * It lives as the request's state, so whatever it still holds goes when the request fails. */
#pragma once

#include "server/http/form.h"
#include "server/http/request.h"
#include "server/run/run_request.h"
#include "server/run/upload.h"

enum { MOST_RUN_DELTA_BYTES = MB };

struct intake {
    struct request *request;
    int64_t began_ms;
    struct run_request asked;
    /* Where the project goes; a one-off one unless the route sets it first. */
    struct lease *lease;
    struct upload *upload;
    /* A run's field "delta", which waits here until the run is found good. */
    struct buffer delta;
    bool has_delta;

    struct form *form;
    /* The form's present part, unless that is the project. */
    char *field;
    struct buffer value;
    /* For all of the form's fields so far. */
    struct fair_claim field_memory;
};

/* Refuses new work on a host that is not taking any, and sets the body's limit. */
MUST_CHECK bool intake_open(struct request *request, struct intake **out, struct error *err);
/* A request that keeps its body is not judged by this host's state until it is known to stay here.
 * This does so, and drops the body. */
MUST_CHECK bool intake_take_here(struct intake *intake, struct error *err);

/* Say how the body is read: as a form, or as the project itself. */
MUST_CHECK bool intake_expect_form(struct intake *intake, struct error *err);
MUST_CHECK bool intake_expect_project(struct intake *intake, enum upload_kind kind,
                                      struct error *err);

/* Sets the run's fields from a JSON body, out of which it takes the attachments and the delta. */
MUST_CHECK bool intake_read_json(struct intake *intake, json_t *fields, struct error *err);

/* Applies the delta, if there is one, to the workspace that is leased. */
MUST_CHECK bool intake_apply_delta(struct intake *intake, struct error *err);

/* Once the body is in: waits for the project, if there is one, to be unpacked. */
MUST_CHECK bool intake_finish(struct intake *intake, struct error *err);
