#include "transfer/workspace/omissions.h"

#include "base/memory.h"
#include "base/text.h"
#include "transfer/tree/ignore.h"

/* Keeps a result readable, and small. */
enum { WHOLE_NAMES_MOST = 20, NAMES_MOST = 10000 };

void omissions_add(struct omissions *omissions, const char *path, size_t length,
                   enum omit_reason reason) {
    omissions->names = memory_make_room(omissions->names, omissions->count, &omissions->capacity,
                                        sizeof *omissions->names);
    omissions->names[omissions->count++] =
        (struct omitted_name){text_copy(path), length + (path[length] == '/'), reason};
}

static char *explain(enum omit_reason reason, const struct limits *limits) {
    switch (reason) {
    case OMIT_GIT:
        return text_copy("git's own files are never returned");
    case OMIT_IGNORED:
        return text_copy("ignored by .gitignore");
    case OMIT_SPECIAL:
        return text_copy("a FIFO, socket or device");
    case OMIT_UNREADABLE:
        return text_copy("the host cannot read it");
    case OMIT_SECRET:
        return text_copy("holds a secret of the host");
    case OMIT_TOO_LARGE:
        return text_format("too large: a run's changed files are over the limit of %s",
                           amount_show(limits->unpacked_bytes, UNIT_BYTES).text);
    case OMIT_NO_ROOM:
        return text_copy("too large for the free space on the host's disk");
    case OMIT_TOO_DEEP:
        return text_copy("too deep: over the limit on levels or on a path's length");
    case OMIT_MOVED:
        return text_copy("kept as you have it: the run seems to have moved its content to a path "
                         "that is omitted");
    case OMIT_BLOCKED:
        return text_copy("a file that is kept as you have it is in its way");
    case OMIT_RULES:
        return text_format("its rules were not used: it is over %s, or the host cannot read it",
                           amount_show(IGNORE_FILE_MOST, UNIT_BYTES).text);
    default:
        return text_format("too many new files: over the limit of %s",
                           amount_show(limits->entries, UNIT_COUNT).text);
    }
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const struct omitted_name *)a)->path, ((const struct omitted_name *)b)->path);
}

/* Ignored files come last, so that they crowd out nothing that matters more. */
static int compare_names(const void *a, const void *b) {
    int order = (((const struct omitted_name *)a)->reason == OMIT_IGNORED) -
                (((const struct omitted_name *)b)->reason == OMIT_IGNORED);
    return order != 0 ? order : compare_paths(a, b);
}

void omissions_write(struct omissions *omissions, const struct limits *limits,
                     struct edits_writer *to) {
    for (size_t i = 0; omissions->count > WHOLE_NAMES_MOST && i < omissions->count; i++)
        omissions->names[i].path[omissions->names[i].short_length] = '\0';
    if (omissions->count > 1)
        qsort(omissions->names, omissions->count, sizeof *omissions->names, compare_names);
    int64_t distinct = 0;
    for (size_t i = 0; i < omissions->count; i++) {
        const struct omitted_name *name = &omissions->names[i];
        if ((i > 0 && compare_paths(name - 1, name) == 0) || ++distinct > NAMES_MOST)
            continue;
        AUTO_FREE char *reason = explain(name->reason, limits);
        edits_writer_omit(to, name->path, reason);
    }
    if (distinct > NAMES_MOST) {
        AUTO_FREE char *reason = text_format("%s more paths are omitted, too many to name",
                                             amount_show(distinct - NAMES_MOST, UNIT_COUNT).text);
        edits_writer_omit(to, "./", reason);
    }
}

void omissions_free(struct omissions *omissions) {
    for (size_t i = 0; i < omissions->count; i++)
        free(omissions->names[i].path);
    free(omissions->names);
}
