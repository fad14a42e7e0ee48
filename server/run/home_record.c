#include "server/run/home_record.h"

#include "base/file.h"
#include "base/text.h"

enum { FORMAT = 1 };

static const char file_name[] = "home.json";

bool home_record_load(const char *workspace, struct home_record *out, struct error *err) {
    AUTO_FREE char *path = path_join(workspace, file_name);
    AUTO_BUFFER struct buffer text = {0};
    struct error missing;
    AUTO_JSON json_t *stored =
        file_read(path, MB, &text, &missing) ? json_parse(text.data, text.size) : NULL;
    *out = (struct home_record){0};
    if (json_get_integer(stored, "format") > FORMAT)
        return error_set(err, ERROR_NEWER_FORMAT,
                         "a newer guestroom kept this workspace's home; update the host's, or "
                         "start over with --fresh");
    if (json_get_integer(stored, "format") != FORMAT || json_get_integer(stored, "bytes") < 0)
        return true;
    out->bytes = (uint64_t)json_get_integer(stored, "bytes");
    out->setup = text_copy(json_get_text(stored, "setup"));
    out->inputs = json_incref(json_object_get(stored, "inputs"));
    out->ended_ms = json_get_integer(stored, "ended_ms");
    json_get_strings(stored, "in_home", &out->in_home);
    json_get_strings(stored, "in_project", &out->in_project);
    return true;
}

bool home_record_save(const char *workspace, const struct home_record *record, struct error *err) {
    AUTO_FREE char *path = path_join(workspace, file_name);
    if (record->bytes == 0 && !record->setup) {
        os_remove_file(path);
        return true;
    }
    AUTO_JSON json_t *stored =
        json_pack("{si sI so sO* sI so so}", "format", FORMAT, "bytes", (json_int_t)record->bytes,
                  "setup", json_text(record->setup), "inputs", record->inputs, "ended_ms",
                  (json_int_t)record->ended_ms, "in_home", json_from_strings(&record->in_home),
                  "in_project", json_from_strings(&record->in_project));
    AUTO_FREE char *text = json_to_text(stored);
    return file_replace(path, text, strlen(text), SURVIVE_CRASH, err);
}

void home_record_free(struct home_record *record) {
    free(record->setup);
    json_decref(record->inputs);
    string_list_free(&record->in_home);
    string_list_free(&record->in_project);
    *record = (struct home_record){0};
}

uint64_t home_record_bytes(const char *workspace) {
    AUTO_HOME_RECORD struct home_record record = {0};
    struct error newer;
    return home_record_load(workspace, &record, &newer) ? record.bytes : 0;
}

bool home_record_forget_setup(const char *workspace, struct error *err) {
    AUTO_HOME_RECORD struct home_record record = {0};
    if (!home_record_load(workspace, &record, err))
        return false;
    AUTO_FREE char *setup = STEAL(record.setup);
    return !setup || home_record_save(workspace, &record, err);
}
