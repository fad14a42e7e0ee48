/* client/apply/pathspec.h: paths and patterns as a person types them, with git's meaning.
 * libgit2's matcher knows neither the current folder nor which pattern matched nothing. */
#pragma once

#include "client/apply/part.h"

/* The path from the project's top, which is "" for the top itself. The file need not exist. */
MUST_CHECK bool pathspec_resolve(const struct project *project, const char *typed, char **out,
                                 struct error *err);

/* The edits that `typed` names; all of them if it is empty. ERROR_NOT_FOUND names what matches
 * none. */
MUST_CHECK bool pathspec_choose(const struct project *project, const struct string_list *typed,
                                const struct edits *edits, struct part *out, struct error *err);
