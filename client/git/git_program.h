/* client/git/git_program.h: runs the peer's own git, with no hook, monitor or pager. */
#pragma once

#include "base/stream.h"
#include "base/string_list.h"

/* NULL if there is none on PATH. None below `untrusted` counts. */
char *git_program_find(const char *untrusted);
/* What git needs to start and to find the user's settings, and nothing that names a repository. */
void git_program_add_environment(struct string_list *out);

struct git_call {
    /* Each ends with NULL. */
    const char *words[10];
    const char *variables[4];
    /* These two may be NULL. */
    const struct buffer *input;
    const struct writer *output;
};

/* In `folder`. The error has git's own words. */
MUST_CHECK bool git_program_run(const char *git, const char *folder, const struct git_call *call,
                                struct error *err);
/* The same, for what it prints, without the last line's end. */
MUST_CHECK bool git_program_ask(const char *git, const char *folder, struct git_call call,
                                char **out, struct error *err);
