/* /v1/uploads: asks how far a broken upload has got, or gives it up. */
#include "server/http/api.h"

#include "server/http/reply.h"
#include "server/resume/kept.h"

bool api_interrupt_upload(struct request *request, struct error *err) {
    struct kept_standing standing;
    while (!kept_upload_interrupt(request->peer.id, request->id, LOOK_FOR_CALLER_MS, &standing))
        if (request_is_abandoned(request))
            return error_set(err, ERROR_INTERRUPTED, "the upload is being put away; ask again");
    if (!standing.is_known)
        return error_set(err, ERROR_NOT_FOUND, "the host keeps no such upload; send it anew");
    AUTO_FREE char *answer = standing.answer;
    AUTO_JSON json_t *body = answer ? json_pack("{si so?}", "status", (int)standing.status,
                                                "answer", json_parse(answer, strlen(answer)))
                                    : json_pack("{sI}", "offset", (json_int_t)standing.offset);
    return reply_json(request, 200, body);
}

bool api_delete_upload(struct request *request, struct error *err) {
    (void)err;
    kept_upload_drop(request->peer.id, request->id);
    return reply_bytes(request, 204, NULL, "", 0);
}
