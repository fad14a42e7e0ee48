/* transfer/tree/ignore.h: the rules of .gitignore files.
 * Rules form a chain from a folder up to the top. They never change once parsed, so threads share
 * them freely. NULL is the chain with no rules. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

/* Callers read no larger ignore file. */
enum { IGNORE_FILE_MOST = 1024 * 1024 };

struct ignore;

#define AUTO_IGNORE AUTO(ignore_release)

/* Puts the rules of one file, which lies in `folder` ("" for the top), over those of `outer`.
 * The file may have a byte order mark, CRLF or UTF-16. The caller still owns `outer`. */
struct ignore *ignore_parse(struct ignore *outer, const char *folder, const char *text,
                            size_t size);
/* The start of a chain in which ASCII letters match in either case, as with core.ignoreCase. */
struct ignore *ignore_any_case(void);
bool ignore_is_any_case(const struct ignore *rules);
/* Differs if the text of any file in the chain does. */
uint64_t ignore_digest(const struct ignore *rules);
/* One more owner. */
struct ignore *ignore_share(struct ignore *rules);
void ignore_release(struct ignore **owner);

/* `path` starts at the top and lies below the folder of each file in the chain. Only its last part
 * is judged: that all in an ignored folder is ignored too is the caller's to mind. */
bool ignore_matches(const struct ignore *rules, const char *path, bool is_folder);

/* Adds the rules that a chain has over `outer`, as the text of one file in `folder` that has the
 * same effect there. It has no comments, no rule for other folders, and no name of one above. */
void ignore_write(const struct ignore *rules, const struct ignore *outer, const char *folder,
                  struct buffer *out);
