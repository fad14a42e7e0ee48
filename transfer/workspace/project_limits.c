#include "transfer/workspace/project_limits.h"

#include "transfer/tree/entry_path.h"

#define REMEDY "leave some out, or ask the host to raise "

bool project_limits_check_entries(const struct limits *limits, uint64_t entries,
                                  struct error *err) {
    return !limit_exceeded(limits->entries, entries) ||
           error_set(err, ERROR_TOO_LARGE,
                     "the project has more than %s files and folders; " REMEDY "the entries limit",
                     amount_show(limits->entries, UNIT_COUNT).text);
}

bool project_limits_check_bytes(const struct limits *limits, uint64_t bytes, struct error *err) {
    return !limit_exceeded(limits->unpacked_bytes, bytes) ||
           error_set(err, ERROR_TOO_LARGE,
                     "the project's files are over %s unpacked; " REMEDY "the unpacked_bytes limit",
                     amount_show(limits->unpacked_bytes, UNIT_BYTES).text);
}

bool project_limits_check_depth(const struct limits *limits, const char *path, struct error *err) {
    return !limit_exceeded(limits->depth, entry_path_depth(path)) ||
           error_set(err, ERROR_TOO_LARGE,
                     "\"%.300s\" lies more than %s levels deep; leave it out, or ask the host to "
                     "raise the depth limit",
                     path, amount_show(limits->depth, UNIT_COUNT).text);
}
