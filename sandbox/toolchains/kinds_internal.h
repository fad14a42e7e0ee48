/* sandbox/toolchains/kinds_internal.h: what is known about each kind of toolchain. */
#pragma once

#include "base/string_list.h"

/* Each field but the name is a list separated by spaces, or NULL. A path is a pattern below the
 * toolchain's folder, unless it starts with "/", "~/" or "$VARIABLE". A part that is "*" stands for
 * every name. */
struct toolchain_kind {
    const char *name;
    /* Where it is looked for. */
    const char *places;
    /* A folder that has all of these is of this kind. */
    const char *marks;
    /* What of the folder is lent; NULL is all of it. */
    const char *shown;
    /* The first of these that exists is lent with it. */
    const char *companions;
    /* For the PATH. "{companion}" is that folder, and "{default}" the version that nvm would pick.
     */
    const char *programs;
    /* NAME=VALUE. A value may start with "{folder}", "{companion}" or "{home}", the jail's. One
     * that names something of the host's that is missing is left out. */
    const char *variables;
    /* Installations within it, which like the folder itself may hold credential_files. */
    const char *prefixes;
    /* What else stays out of sight. */
    const char *hidden;
};

/* Ends with the kind that any folder is of, which has no name. */
extern const struct toolchain_kind toolchain_kinds[];
extern const char credential_files[];

const struct toolchain_kind *toolchain_kind_of(const char *folder);
/* Adds the paths that exist, for a list of patterns. */
void toolchain_match(const char *folder, const char *patterns, struct string_list *out);
/* The folder of programs of nvm's default Node, or else of its newest; NULL if it has none. */
char *toolchain_nvm_default(const char *folder);
