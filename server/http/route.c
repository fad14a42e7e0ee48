#include "server/http/route.h"

#include "base/text.h"

static bool matches(const char *pattern, const char *path, struct span *id) {
    while (*pattern != '*') {
        if (*pattern == '{') {
            *id = (struct span){path, strcspn(path, "/")};
            if (id->size == 0)
                return false;
            path += id->size;
            pattern = strchr(pattern, '}') + 1;
        } else if (*pattern == '\0') {
            return *path == '\0' || text_equal(path, "/");
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return true;
}

bool route_find(const struct route *table, struct request *request, const struct route **out,
                struct error *err) {
    /* The HTTP library leaves the body out of the answer to a HEAD. */
    const char *method = text_equal(request->method, "HEAD") ? "GET" : request->method;
    AUTO_STRINGS struct string_list other_methods = {0};
    for (const struct route *route = table; route->pattern; route++) {
        struct span id = {0};
        if (!matches(route->pattern, request->path, &id))
            continue;
        if (route->method && !text_equal(route->method, method)) {
            string_list_add(&other_methods, route->method);
            continue;
        }
        request->id = id.data ? text_copy_part(id.data, id.size) : NULL;
        *out = route;
        return true;
    }
    if (other_methods.count == 0)
        return error_set(err, ERROR_NOT_FOUND, "there is no route %.200s", request->path);
    AUTO_FREE char *allowed = string_list_join(&other_methods, " or ");
    return error_set(err, ERROR_METHOD_NOT_ALLOWED, "%.200s takes %s, not %.20s", request->path,
                     allowed, request->method);
}
