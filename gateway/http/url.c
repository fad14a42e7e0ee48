#include "gateway/http/url.h"

#include "base/text.h"

bool url_parse(const char *text, struct url *out) {
    out->secure = text_starts_with_any_case(text, "https://");
    if (!out->secure && !text_starts_with_any_case(text, "http://"))
        return false;
    const char *start = strchr(text, ':') + strlen("://");
    size_t length = strcspn(start, "/?#");
    AUTO_FREE char *authority = text_copy_part(start, length);
    const char *user_end = strrchr(authority, '@');
    if (!authority_parse(user_end ? user_end + 1 : authority, &out->authority))
        return false;
    if (out->authority.port == 0)
        out->authority.port = out->secure ? 443 : 80;
    out->rest = start + length;
    return true;
}
