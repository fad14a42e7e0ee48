/* client/apply/apply_record.h: what it takes to reverse an apply or an undo. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

/* After a journal's name, it names the file of client/apply/saved_attributes.h. */
#define ATTRIBUTES_ENDING "-attributes"

/* What a journal does not hold of a path as it was. */
struct found_path {
    /* 0 unless it was a regular file. */
    uint32_t mode;
    /* How many of the folders above it existed. */
    size_t depth;
};

struct apply_record {
    /* In the history's stack of applies. */
    struct apply_record *earlier;
    /* The name of an edits file. NULL if there is no record. */
    char *journal;
    /* In the journal's order. */
    struct found_path *found;
    size_t found_count;
    /* Whose edits they were; set once the apply is complete. */
    char *run_id;
    /* The name of an edits file with those of the run's edits that were taken, or NULL. */
    char *run_edits;
};

static inline void apply_record_clear(struct apply_record *record) {
    free(record->journal);
    free(record->found);
    free(record->run_id);
    free(record->run_edits);
    *record = (struct apply_record){.earlier = record->earlier};
}
