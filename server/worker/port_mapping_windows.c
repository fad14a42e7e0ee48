/* The Windows build has neither library. */
#include "server/worker/port_mapping.h"

bool port_mapping_serve(const struct reader *input, const struct writer *output,
                        struct error *err) {
    struct mapping_request request;
    const struct mapping mapping = {.outcome = MAPPING_UNSUPPORTED};
    size_t got = 0;
    return reader_fill(input, &request, sizeof request, &got, err) &&
           writer_write(output, &mapping, sizeof mapping, err);
}
