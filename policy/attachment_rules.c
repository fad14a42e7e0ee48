#include "policy/attachment_rules.h"

#include "base/memory.h"

#include <string.h>

bool attachments_check_size(const char *name, size_t count, uint64_t bytes, int64_t upload_bytes,
                            struct error *err) {
    int64_t most = ATTACHMENTS_MOST_BYTES;
    if (upload_bytes > 0)
        most = SMALLER(most, upload_bytes);
    if (count > ATTACHMENTS_MOST)
        return error_set(err, ERROR_TOO_LARGE,
                         "a run takes at most %d attachments; put the rest in the project",
                         ATTACHMENTS_MOST);
    return bytes <= (uint64_t)most ||
           error_set(err, ERROR_TOO_LARGE,
                     "%.200s takes the attachments over their limit of %s in all; attach a part "
                     "of it, or put it in the project",
                     name, amount_show(most, UNIT_BYTES).text);
}

const char *attachment_image_format(const char *bytes, size_t size) {
    if (size < IMAGE_SIGNATURE_BYTES)
        return NULL;
    if (memcmp(bytes, "\x89PNG\r\n\x1a\n", 8) == 0)
        return "png";
    if (memcmp(bytes, "\xff\xd8\xff", 3) == 0)
        return "jpeg";
    if (memcmp(bytes, "GIF87a", 6) == 0 || memcmp(bytes, "GIF89a", 6) == 0)
        return "gif";
    return memcmp(bytes, "RIFF", 4) == 0 && memcmp(bytes + 8, "WEBP", 4) == 0 ? "webp" : NULL;
}
