#include "server/http/intake.h"

#include "agents/turn/conversation.h"
#include "base/encoding.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/os/system.h"
#include "base/text.h"
#include "server/run/access.h"
#include "server/run/folders.h"
#include "server/run/queue.h"
#include "server/run/run_terms.h"
#include "server/run/space.h"

#define MOST_BYTES_OF_ALL_FIELDS (128 * MB)
/* Every open request can pass its peer's share by one step, so the step is small. */
enum { MOST_FIELD_BYTES = 64 * 1024, ATTACHMENT_STEP_BYTES = 16 * 1024 };

static struct fair_pool form_fields;

static void intake_free(void *state) {
    AUTO_FREE struct intake *intake = state;
    upload_free(intake->upload);
    lease_release(&intake->lease);
    run_request_free(&intake->asked);
    form_free(intake->form);
    free(intake->field);
    buffer_free(&intake->value);
    buffer_free(&intake->delta);
    fair_claim_release(&intake->field_memory);
}

bool intake_open(struct request *request, struct intake **out, struct error *err) {
    if ((!request->keeps_body && !service_check_open(request->service, err)) ||
        !access_check(request->service->store, &request->peer, err) ||
        !request_limit_body(request, (uint64_t)request->limits.upload_bytes, "upload", err))
        return false;
    struct intake *intake = memory_alloc(sizeof *intake);
    intake->request = request;
    intake->began_ms = os_steady_ms();
    intake->field_memory = (struct fair_claim){&form_fields, .owner = request->peer.id};
    request_keep(request, intake, intake_free);
    *out = intake;
    return true;
}

bool intake_take_here(struct intake *intake, struct error *err) {
    struct request *request = intake->request;
    struct service *service = request->service;
    if (!request->keeps_body)
        return true;
    request->keeps_body = false;
    request_drop_body(request);
    return service_check_open(service, err) && space_check_disk(service, &request->limits, err) &&
           queue_check_room(service->queue, &request->peer, &request->limits, err);
}

static bool start_upload(struct intake *intake, enum upload_kind kind, struct writer *out,
                         struct error *err) {
    struct request *request = intake->request;
    if (intake->upload)
        return error_set(err, ERROR_BAD_REQUEST, "the field \"project\" is given twice");
    if (!request_await_worker(request, err))
        return false;
    if (!intake->lease)
        intake->lease = lease_one_off(request->service);
    if (!upload_start(intake->lease, &request->peer, &request->limits, kind, &intake->upload, err))
        return false;
    *out = upload_writer(intake->upload);
    return true;
}

/* Where the fields so far already doom the run, its project need not touch the disk. */
static bool check_so_far(const struct intake *intake, struct error *err) {
    const struct request *request = intake->request;
    AUTO_RUN_TERMS struct run_terms terms = {0};
    return text_is_empty(intake->asked.agent) ||
           run_terms_decide(request->service->store, &request->peer, &intake->asked, &terms, err);
}

static bool write_field(void *context, const void *bytes, size_t size, struct error *err) {
    struct intake *intake = context;
    if (!fair_claim_grow(&intake->field_memory, size, MOST_BYTES_OF_ALL_FIELDS, 0))
        return fair_share_refuse("memory for forms", err);
    buffer_add(&intake->value, bytes, size);
    if (text_equal(intake->field, "prompt"))
        return run_request_check_prompt_size(intake->value.size, &intake->request->limits, err);
    /* A transcript that is too long is refused by name once it has ended. */
    size_t most =
        text_equal(intake->field, "transcript") ? 2 * TRANSCRIPT_MOST_BYTES : MOST_FIELD_BYTES;
    return intake->value.size <= most ||
           error_set(err, ERROR_BAD_REQUEST,
                     "the field \"%.100s\" is too long; an archive goes in the field \"project\"",
                     intake->field);
}

static void release_account(void *account) {
    lease_release(&(struct lease *){account});
}

static bool begin_attachment(struct intake *intake, const char *name, struct error *err) {
    struct attachments *all = &intake->asked.inputs.attachments;
    if (!all->account) {
        /* A lease of their own makes them count as the peer's for as long as the run has them. */
        struct lease *lease = lease_one_off(intake->request->service);
        lease->peer_id = intake->request->peer.id;
        all->account = lease;
        all->release = release_account;
    }
    AUTO_FREE char *rooms = path_join(intake->request->service->state, ROOMS);
    return attachments_begin(all, name, rooms, err);
}

static bool write_attachment(void *context, const void *bytes, size_t size, struct error *err) {
    struct intake *intake = context;
    const struct limits *limits = &intake->request->limits;
    struct attachments *all = &intake->asked.inputs.attachments;
    struct lease *lease = all->account;
    for (size_t done = 0, piece = 0; done < size; done += piece) {
        size_t rest_of_step = ATTACHMENT_STEP_BYTES - all->bytes % ATTACHMENT_STEP_BYTES;
        piece = SMALLER(size - done, rest_of_step);
        if (!attachments_write(all, (const char *)bytes + done, piece, limits->upload_bytes, err))
            return false;
        lease->bytes = all->bytes;
        if (piece == rest_of_step && !space_check_attachments(lease, limits, err))
            return false;
    }
    return true;
}

static bool write_delta(void *context, const void *bytes, size_t size, struct error *err) {
    struct intake *intake = context;
    int64_t most = intake->request->limits.upload_bytes;
    if (intake->delta.size + size > MOST_RUN_DELTA_BYTES)
        return error_set(err, ERROR_TOO_LARGE,
                         "the field \"delta\" is over %s; send it with PATCH before the run",
                         amount_show(MOST_RUN_DELTA_BYTES, UNIT_BYTES).text);
    if (limit_exceeded(most, intake->delta.size + size))
        return error_set(err, ERROR_TOO_LARGE, "the upload is over this host's limit of %s",
                         amount_show(most, UNIT_BYTES).text);
    if (!fair_claim_grow(&intake->field_memory, size, MOST_BYTES_OF_ALL_FIELDS, 0))
        return fair_share_refuse("memory for forms", err);
    buffer_add(&intake->delta, bytes, size);
    return true;
}

static bool begin_delta(struct intake *intake, struct writer *out, struct error *err) {
    if (intake->has_delta)
        return error_set(err, ERROR_BAD_REQUEST, "the field \"delta\" is given twice");
    intake->has_delta = true;
    *out = (struct writer){write_delta, intake};
    return true;
}

static bool begin_part(void *context, const char *name, struct writer *out, struct error *err) {
    struct intake *intake = context;
    if (text_equal(name, "project"))
        return intake_take_here(intake, err) && check_so_far(intake, err) &&
               start_upload(intake, UPLOAD_ARCHIVE, out, err);
    if (text_equal(name, "delta"))
        return begin_delta(intake, out, err);
    intake->field = text_copy(name);
    if (text_equal(name, "attachment")) {
        *out = (struct writer){write_attachment, intake};
        return begin_attachment(intake, form_file_name(intake->form), err);
    }
    *out = (struct writer){write_field, intake};
    return true;
}

static bool end_part(void *context, struct error *err) {
    struct intake *intake = context;
    AUTO_FREE char *field = STEAL(intake->field);
    if (text_equal(field, "attachment"))
        return attachments_end(&intake->asked.inputs.attachments, err);
    size_t size = intake->value.size;
    AUTO_FREE char *value = buffer_take(&intake->value);
    return !field || run_request_set(&intake->asked, field, value, size, err);
}

static bool bad_attachments(struct error *err) {
    return error_set(err, ERROR_BAD_REQUEST,
                     "the field \"attachments\" must be a list of objects with \"name\" and "
                     "\"base64\"");
}

static bool read_attachment(struct intake *intake, const json_t *item, struct error *err) {
    const char *encoded = json_get_text(item, "base64");
    AUTO_BUFFER struct buffer bytes = {0};
    if (!encoded || !base64_decode(encoded, &bytes))
        return bad_attachments(err);
    return begin_attachment(intake, json_get_text(item, "name"), err) &&
           write_attachment(intake, buffer_text(&bytes), bytes.size, err) &&
           attachments_end(&intake->asked.inputs.attachments, err);
}

static bool read_delta(struct intake *intake, const json_t *value, struct error *err) {
    AUTO_BUFFER struct buffer bytes = {0};
    intake->has_delta = value && !json_is_null(value);
    if (!intake->has_delta)
        return true;
    if (!json_is_string(value) || !base64_decode(json_string_value(value), &bytes))
        return error_set(err, ERROR_BAD_REQUEST, "in JSON, the field \"delta\" must be base64");
    return write_delta(intake, buffer_text(&bytes), bytes.size, err);
}

bool intake_read_json(struct intake *intake, json_t *fields, struct error *err) {
    const json_t *list = json_object_get(fields, "attachments");
    if (list && !json_is_null(list) && !json_is_array(list))
        return bad_attachments(err);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_attachment(intake, json_array_get(list, i), err))
            return false;
    if (!read_delta(intake, json_object_get(fields, "delta"), err))
        return false;
    json_object_del(fields, "attachments");
    json_object_del(fields, "delta");
    return run_request_set_all(&intake->asked, fields, err);
}

bool intake_expect_form(struct intake *intake, struct error *err) {
    struct form_listener listener = {begin_part, end_part, intake};
    if (!form_open(request_header(intake->request, "Content-Type"), listener, &intake->form, err))
        return false;
    intake->request->sink = form_writer(intake->form);
    return true;
}

bool intake_expect_project(struct intake *intake, enum upload_kind kind, struct error *err) {
    return start_upload(intake, kind, &intake->request->sink, err);
}

bool intake_apply_delta(struct intake *intake, struct error *err) {
    struct writer to;
    return !intake->has_delta ||
           (start_upload(intake, UPLOAD_DELTA, &to, err) &&
            writer_write(&to, buffer_text(&intake->delta), intake->delta.size, err) &&
            upload_finish(intake->upload, err));
}

bool intake_finish(struct intake *intake, struct error *err) {
    return (!intake->form || form_finish(intake->form, err)) &&
           (!intake->upload || upload_finish(intake->upload, err));
}
