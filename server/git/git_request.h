/* server/git/git_request.h: a run's field "git", which asks for a repository in the project. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct git_request {
    bool wanted;
    /* How many parts of real history the workspace holds. With 0, one commit is made up. */
    int64_t history;
    /* The agent's commits and stashes of earlier turns stay. */
    bool keep;
    /* The tree holds edits of earlier turns that the peer has not applied. */
    bool unapplied;
    /* Another count of parts refuses the run, where it would only leave it without git. */
    bool exact;
};

MUST_CHECK bool git_request_parse(const char *text, struct git_request *out, struct error *err);
