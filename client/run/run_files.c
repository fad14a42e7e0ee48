#include "client/run/run_files.h"

#include "agents/dialects/excerpt.h"
#include "client/state_file.h"

enum { TEXT_HALF = 128 * KB };

static json_t *bounded(const char *text) {
    AUTO_FREE char *kept = excerpt_of(text, TEXT_HALF, TEXT_HALF);
    return json_text(kept);
}

json_t *run_files_request(const char *prompt, const char *preface) {
    return json_pack("{so so*}", "prompt", bounded(prompt), "preface",
                     preface ? json_text(preface) : NULL);
}

void run_files_note_left_off(json_t *result, const char *key, size_t count) {
    if (count <= KEPT_PATHS_MOST)
        return;
    if (!json_object_get(result, "left_off"))
        json_object_set_new(result, "left_off", json_object());
    json_object_set_new(json_object_get(result, "left_off"), key,
                        json_integer((json_int_t)(count - KEPT_PATHS_MOST)));
}

static void bound_list(json_t *result, const char *key) {
    const json_t *all = json_object_get(result, key);
    if (json_array_size(all) <= KEPT_PATHS_MOST)
        return;
    json_t *kept = json_array();
    for (size_t i = 0; i < KEPT_PATHS_MOST; i++)
        json_array_append(kept, json_array_get(all, i));
    run_files_note_left_off(result, key, json_array_size(all));
    json_object_set_new(result, key, kept);
}

bool run_files_save_result(const struct project *project, const struct run_record *run,
                           const struct result_info *result, struct error *err) {
    AUTO_FREE char *path = project_run_path(project, run->id, RESULT_ENDING);
    json_t *kept = json_copy(result->json);
    AUTO_JSON json_t *stored = json_pack("{so}", "result", kept);
    if (result->answer)
        json_object_set_new(kept, "answer", bounded(result->answer));
    if (json_string_length(json_object_get(kept, "patch")) > KEPT_PATCH_MOST)
        json_object_set_new(kept, "patch", json_null());
    bound_list(kept, "changes");
    bound_list(kept, "omitted");
    AUTO_FREE char *folder = path_parent(path);
    return folder_make(folder, err) && state_file_save(path, stored, SURVIVE_CRASH, err);
}

static bool load(const struct project *project, const struct run_record *run, const char *ending,
                 json_t **out, struct error *err) {
    AUTO_FREE char *path = project_run_path(project, run->id, ending);
    return state_file_load(path, out, err) || err->code != ERROR_NEWER_FORMAT;
}

bool run_files_load(const struct project *project, const struct run_record *run,
                    struct run_files *out, struct error *err) {
    AUTO_JSON json_t *stored = NULL;
    if (!load(project, run, REQUEST_ENDING, &out->request, err) ||
        !load(project, run, RESULT_ENDING, &stored, err))
        return false;
    out->prompt = json_get_text(out->request, "prompt");
    out->preface = json_get_text(out->request, "preface");
    out->asked_ms = json_get_integer(out->request, "asked_ms");
    if (json_is_object(json_object_get(stored, "result")))
        out->result = result_info_read(json_object_get(stored, "result"));
    return true;
}

void run_files_free(struct run_files *files) {
    json_decref(files->request);
    result_info_free(&files->result);
}
