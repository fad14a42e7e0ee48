/* client/select/survey_memory.h: what a survey found in each folder, so that the next one need list
 * only those where the files, the rules or the mirror have changed. */
#pragma once

#include "client/run/mirror.h"
#include "client/select/scope.h"

struct kept_home {
    /* A folder's ends in '/'. */
    char *path;
    const char *reason;
    /* An ignore file says so, and not a guess of ours. */
    bool ignored;
};

/* Of what lies directly in one folder. */
struct tally {
    uint64_t files, bytes;
    /* The sum of the files' mirror_stamp. */
    uint64_t stamps;
    struct kept_home *kept;
    size_t kept_count, kept_capacity;
    /* Something in it must be looked at each time. */
    bool is_restless;
};

/* One thread at a time is in a folder. */
struct surveyed_folder {
    /* Valid during a survey that has entered the folder. */
    const struct scope *scope;
    struct tally tally;
};

struct survey_memory;

#define AUTO_SURVEY_MEMORY AUTO(survey_memory_release)

/* One that is not `watched` serves for one survey. */
struct survey_memory *survey_memory_new(bool is_watched);
/* Accepts a pointer to NULL. */
void survey_memory_release(struct survey_memory **owner);
void survey_memory_forget(struct survey_memory *memory);

/* Returns when the last survey began, or 0 if this one will list everything. */
int64_t survey_memory_begin(struct survey_memory *memory, const struct dir *top,
                            const struct mirror *mirror, int64_t now_ms);
/* These two are for a walk's hooks. The first also enters the folder's scope. */
struct surveyed_folder *survey_memory_enter(struct survey_memory *memory, struct scopes *scopes,
                                            const struct dir *dir, const char *path,
                                            const struct surveyed_folder *outer);
bool survey_memory_recall(const struct surveyed_folder *folder, struct string_list *subfolders);
/* After the walk: sets `shared` in the mirror for the folders that were not listed,
 * and gives the tally of the whole project, whose `kept` the caller owns. */
struct tally survey_memory_end(struct survey_memory *memory, struct mirror *mirror);
