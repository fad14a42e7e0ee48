#include "server/git/git_request.h"

#include "base/json.h"

#include <string.h>

bool git_request_parse(const char *text, struct git_request *out, struct error *err) {
    AUTO_JSON json_t *object = NULL;
    if (!json_parse_object(text, strlen(text), "the value", &object, err))
        return false;
    json_int_t history = 0;
    int keep = 0;
    int unapplied = 0;
    int exact = 0;
    if (json_unpack(object, "{s?I s?b s?b s?b !}", "history", &history, "keep", &keep, "unapplied",
                    &unapplied, "exact", &exact) != 0 ||
        history < 0)
        return error_set(
            err, ERROR_BAD_REQUEST,
            "it takes the count \"history\" and the flags \"keep\", \"unapplied\" and \"exact\"");
    *out = (struct git_request){true, history, keep != 0, unapplied != 0, exact != 0};
    return true;
}
