/* cli/terminal/long_list.h: JSON arrays whose items are made only as they are printed. As jansson's
 * values, 100,000 changes would take 70 MB. For the thread that prints. */
#pragma once

#include "base/json.h"

#include <stdio.h>

/* An array that is good only for printing, once, while `context` lasts. */
json_t *long_list_new(size_t count, json_t *(*item_at)(const void *context, size_t index),
                      const void *context);
/* As json_dumpf, for a value that may hold such arrays. */
void long_list_dump(const json_t *value, FILE *stream, size_t flags);
