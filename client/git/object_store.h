/* client/git/object_store.h: a bare repository in guestroom's state, which reads the objects of the
 * peer's checkout and keeps what is written to itself. */
#pragma once

#include "client/git/git_program.h"
#include "client/project.h"
#include "transfer/git_library.h"

struct object_store {
    /* The git program, and the checkout's top. */
    char *git;
    char *top;
    /* The project's path from there; "" if it is the top. */
    char *prefix;
    /* The checkout's folder of objects, and the bare repository. */
    char *objects;
    char *folder;
    git_repository *repository;
    git_odb *odb;
};

/* Finds the checkout and git, and opens nothing yet. Errors start with `purpose`, a flag. */
MUST_CHECK bool object_store_find(const struct project *project, const char *purpose,
                                  struct object_store *out, struct error *err);
/* Makes the folder if it is missing. It may be called again, once that has been removed. */
MUST_CHECK bool object_store_open(struct object_store *store, const char *folder,
                                  struct error *err);
void object_store_close(struct object_store *store);

/* An object's name as text. */
struct object_id {
    char text[41];
};

struct object_id object_id_of(const git_oid *oid);
/* From the start of `text`. False unless 40 hex digits are there. */
bool object_id_read(const char *text, git_oid *out);

MUST_CHECK bool object_store_read(const struct object_store *store, const git_oid *oid,
                                  git_object_t type, struct buffer *out, struct error *err);
MUST_CHECK bool object_store_write(const struct object_store *store, git_object_t type,
                                   const struct buffer *bytes, git_oid *out, struct error *err);
bool object_store_has_commit(const struct object_store *store, const git_oid *oid);
/* Writes a pack of what `revisions`, as `git pack-objects --revs` reads them, names. */
MUST_CHECK bool object_store_pack(const struct object_store *store, const struct buffer *revisions,
                                  const struct writer *to, struct error *err);
/* True for a `status` of libgit2 that is no failure. */
MUST_CHECK bool object_store_check(int status, struct error *err);

/* These take the text of a commit. */

void commit_list_parents(const struct buffer *commit, struct string_list *out);
/* The same commit on another tree and parents. A signature would not hold, and is dropped. */
void commit_rewrite(const struct buffer *commit, const git_oid *tree,
                    const struct string_list *parents, struct buffer *out);
