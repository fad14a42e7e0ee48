#include "transfer/tree/link_target.h"

#include "base/buffer.h"
#include "base/os/file.h"
#include "base/text.h"

char *link_target_relative(const char *top, const char *path, const char *target) {
    size_t length = strlen(top);
    if (!text_starts_with(target, top) || (target[length] != '/' && target[length] != '\0'))
        return NULL;
    const char *rest = target + length + strspn(target + length, "/");
    AUTO_FREE char *parts = text_format("/%s/", rest);
    if (strstr(parts, "/../"))
        return NULL;

    for (size_t size = 0; path[size = strcspn(path, "/")] && strncmp(path, rest, size + 1) == 0;) {
        path += size + 1;
        rest += size + strspn(rest + size, "/");
    }
    struct buffer relative = {0};
    for (; (path = strchr(path, '/')); path++)
        buffer_add_text(&relative, "../");
    buffer_add_text(&relative, *rest ? rest : ".");
    return buffer_take(&relative);
}

char *link_target_relative_here(const char *real_top, const char *path, const char *target) {
    bool is_absolute = *target == '/' || (*target && text_starts_with(target + 1, ":/"));
    for (size_t length = 0; is_absolute && target[length];) {
        length += 1 + strcspn(target + length + 1, "/");
        AUTO_FREE char *start = text_copy_part(target, length);
        AUTO_FREE char *real = os_real_path(start);
        if (text_equal(real, real_top))
            return link_target_relative(start, path, target);
    }
    return NULL;
}
