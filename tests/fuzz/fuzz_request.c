/* A run's request, as a form or as JSON: it is refused, or gives a policy that is no looser. */
#include "base/memory.h"
#include "base/text.h"
#include "policy/policy.h"
#include "server/http/form.h"
#include "server/run/run_request.h"

struct reading {
    struct run_request asked;
    char *name;
    struct buffer value;
};

static bool begin_part(void *context, const char *name, struct writer *out, struct error *err) {
    (void)err;
    struct reading *reading = context;
    text_replace(&reading->name, name);
    buffer_resize(&reading->value, 0);
    *out = writer_to_buffer(&reading->value);
    return true;
}

static bool end_part(void *context, struct error *err) {
    struct reading *reading = context;
    return run_request_set(&reading->asked, reading->name, buffer_text(&reading->value),
                           reading->value.size, err);
}

static bool read_form(struct reading *reading, const char *data, size_t size, struct error *err) {
    struct form *form = NULL;
    if (!form_open("multipart/form-data; boundary=X",
                   (struct form_listener){begin_part, end_part, reading}, &form, err))
        abort();
    struct writer input = form_writer(form);
    bool read = true;
    for (size_t at = 0, step = size % 13 + 1; read && at < size; at += step)
        read = writer_write(&input, data + at, SMALLER(step, size - at), err);
    read = read && form_finish(form, err);
    form_free(form);
    return read;
}

static void check_tightening(const json_t *request) {
    AUTO_POLICY struct policy policy = {.on[CONTROL_JAIL] = true, .timeout = 60};
    struct error err;
    if (policy_tighten(&policy, request, &err) &&
        (!text_equal(policy_preset_name(&policy), "readonly") || policy.timeout < 1 ||
         policy.timeout > 60 || policy.allow_soft || policy.allowed_hosts.count > 0))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *data = (const char *)bytes;
    struct reading reading = {0};
    struct error err;
    AUTO_JSON json_t *fields = NULL;
    bool read = json_parse_object(data, size, "the body", &fields, &err)
                    ? run_request_set_all(&reading.asked, fields, &err)
                    : read_form(&reading, data, size, &err);
    if (read && reading.asked.policy)
        check_tightening(reading.asked.policy);
    run_request_free(&reading.asked);
    free(reading.name);
    buffer_free(&reading.value);
    return 0;
}
