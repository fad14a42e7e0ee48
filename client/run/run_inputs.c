#include "client/run/run_inputs.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/text.h"
#include "policy/agent_inputs.h"
#include "policy/attachment_rules.h"

/* What is too large is read just far enough to show that. */
static bool read_attachment(const char *path, struct buffer *out, struct error *err) {
    struct file_stamp stamp;
    bool is_input = text_equal(path, "-");
    if (!is_input && os_stat(path, &stamp) && stamp.kind == FILE_FOLDER)
        return error_set(err, ERROR_USAGE, "%s is a folder; attach its files one by one", path);
    bool read = is_input
                    ? file_read_fd(STDIN_FILENO, "standard input", ATTACHMENTS_MOST_BYTES, out, err)
                    : file_read(path, ATTACHMENTS_MOST_BYTES, out, err);
    if (!read)
        return err->code == ERROR_TOO_LARGE || error_prefix(err, "--attach");
    return out->size > 0 || !is_input ||
           error_set(err, ERROR_USAGE,
                     "standard input is empty, so there is nothing to attach; if the command "
                     "before the pipe prints to standard error, add 2>&1 to it");
}

bool run_inputs_add(struct run_inputs *inputs, const char *path, const struct buffer *bytes,
                    struct error *err) {
    bool is_input = text_equal(path, "-");
    text_replace(&inputs->last, is_input ? "standard input" : path);
    inputs->attached_bytes += bytes->size;
    if (!attachments_check_size(inputs->last, json_array_size(inputs->attachments) + 1,
                                inputs->attached_bytes, 0, err))
        return false;
    if (attachment_image_format(bytes->data, bytes->size))
        text_replace(&inputs->image, inputs->last);

    /* The folders that it lies in stay home. */
    const char *name = is_input ? "stdin" : path_name(path);
    const char *backslash = strrchr(name, '\\');
    AUTO_FREE char *encoded = base64_encode(buffer_text(bytes), bytes->size);
    if (!inputs->attachments)
        inputs->attachments = json_array();
    json_array_append_new(inputs->attachments,
                          json_pack("{so ss}", "name", json_text(backslash ? backslash + 1 : name),
                                    "base64", encoded));
    return true;
}

bool run_inputs_attach(struct run_inputs *inputs, const char *path, struct error *err) {
    AUTO_BUFFER struct buffer bytes = {0};
    return read_attachment(path, &bytes, err) && run_inputs_add(inputs, path, &bytes, err);
}

static bool check_feature(const struct host_info *info, const char *host_name, const char *feature,
                          const char *flag, struct error *err) {
    return host_info_has(info, feature) ||
           error_set(err, ERROR_BAD_REQUEST,
                     "%s runs a guestroom that is too old for %s, so nothing was sent; leave it "
                     "out, or ask its owner to upgrade",
                     host_name, flag);
}

bool run_inputs_check(const struct run_inputs *inputs, const struct host_info *info,
                      const char *host_name, const struct share_info *agent, struct error *err) {
    const struct inputs_wanted wanted = {inputs->attachments != NULL, inputs->image, inputs->effort,
                                         inputs->verbose};
    return (!wanted.attachments ||
            check_feature(info, host_name, "attachments", "--attach", err)) &&
           (!wanted.effort || check_feature(info, host_name, "effort", "--effort", err)) &&
           (!wanted.verbose || check_feature(info, host_name, "verbose", "--verbose", err)) &&
           inputs_check(agent->name, agent->takes, wanted, err) &&
           attachments_check_size(inputs->last, 0, inputs->attached_bytes,
                                  info->limits.upload_bytes, err);
}

void run_inputs_add_to_request(const struct run_inputs *inputs, json_t *request) {
    if (inputs->attachments)
        json_object_set(request, "attachments", inputs->attachments);
    if (inputs->effort)
        json_object_set_new(request, "effort", json_text(inputs->effort));
    if (inputs->verbose)
        json_object_set_new(request, "verbose", json_true());
}

void run_inputs_free(struct run_inputs *inputs) {
    json_decref(inputs->attachments);
    free(inputs->last);
    free(inputs->image);
}
