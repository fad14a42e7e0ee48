#include "client/git/sent_history.h"

#include "base/remove.h"
#include "base/text.h"
#include "client/state_file.h"

#include <string.h>

#define RECORD_FILE "sent.json"
#define VERDICTS_FILE "verdicts"

char *sent_history_folder(const struct project *project, const char *slot) {
    return text_format("%s/git/sent-%s", project->folder, slot);
}

struct sent_history sent_history_empty(void) {
    return (struct sent_history){.commits = json_object(), .told = json_object()};
}

bool sent_history_load(const char *folder, struct sent_history *out, struct error *err) {
    AUTO_FREE char *record = path_join(folder, RECORD_FILE);
    AUTO_FREE char *verdicts = path_join(folder, VERDICTS_FILE);
    AUTO_JSON json_t *stored = NULL;
    struct sent_history sent = {0};
    bool loaded = state_file_load(record, &stored, err);
    if (!loaded && err->code == ERROR_NEWER_FORMAT)
        return false;
    struct error missing;
    if (!loaded || json_unpack(stored, "{s{} s{}}", "commits", "told") != 0 ||
        !file_read(verdicts, 1000 * MB, &sent.verdicts, &missing)) {
        buffer_free(&sent.verdicts);
        *out = sent_history_empty();
        return true;
    }
    sent.terms = text_copy(json_get_text(stored, "terms"));
    sent.parts = json_get_integer(stored, "parts");
    sent.commits = json_incref(json_object_get(stored, "commits"));
    sent.told = json_incref(json_object_get(stored, "told"));
    sent.head = text_copy(json_get_text(stored, "head"));
    json_get_strings(stored, "cuts", &sent.cuts);
    *out = sent;
    return true;
}

bool sent_history_save(const char *folder, const struct sent_history *sent, struct error *err) {
    AUTO_FREE char *record = path_join(folder, RECORD_FILE);
    AUTO_FREE char *verdicts = path_join(folder, VERDICTS_FILE);
    AUTO_JSON json_t *stored =
        json_pack("{so sI sO sO ss? so}", "terms", json_text(sent->terms), "parts",
                  (json_int_t)sent->parts, "commits", sent->commits, "told", sent->told, "head",
                  sent->head, "cuts", json_from_strings(&sent->cuts));
    return file_replace(verdicts, buffer_text(&sent->verdicts), sent->verdicts.size,
                        SURVIVE_POWER_CUT, err) &&
           state_file_save(record, stored, SURVIVE_CRASH, err);
}

/* Objects never change, so two folders can share them. */
static bool link_objects(const char *from, const char *to, struct error *err) {
    AUTO_STRINGS struct string_list names = {0};
    if (!folder_list(from, &names, err) || !folder_make(to, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *source = path_join(from, names.items[i]);
        AUTO_FREE char *copy = path_join(to, names.items[i]);
        struct file_stamp stamp;
        if (text_equal(names.items[i], "info"))
            continue;
        if (!os_stat(source, &stamp) ||
            !(stamp.kind == FILE_FOLDER ? link_objects(source, copy, err) : os_link(source, copy)))
            return false;
    }
    return true;
}

void sent_history_copy(const struct project *project, const char *from_slot,
                       const char *from_workspace, const char *to_slot, const char *to_workspace) {
    AUTO_FREE char *from = sent_history_folder(project, from_slot);
    AUTO_FREE char *to = sent_history_folder(project, to_slot);
    AUTO_FREE char *from_objects = path_join(from, "objects");
    AUTO_FREE char *to_objects = path_join(to, "objects");
    AUTO_SENT_HISTORY struct sent_history sent = {0};
    struct error harmless;
    if (!sent_history_load(from, &sent, &harmless) || !text_starts_with(sent.terms, from_workspace))
        return;
    AUTO_FREE char *terms = sent.terms;
    sent.terms = text_format("%s%s", to_workspace, terms + strlen(from_workspace));
    if (!remove_tree(to) || !link_objects(from_objects, to_objects, &harmless) ||
        !sent_history_save(to, &sent, &harmless))
        remove_tree(to);
}

void sent_history_free(struct sent_history *sent) {
    free(sent->terms);
    json_decref(sent->commits);
    json_decref(sent->told);
    free(sent->head);
    string_list_free(&sent->cuts);
    buffer_free(&sent->verdicts);
    *sent = (struct sent_history){0};
}

/* In a project that is a folder of its checkout, one commit stands for several. */
const char *sent_history_find_real(const struct sent_history *sent, const char *name) {
    if (sent->head && text_equal(json_get_text(sent->commits, sent->head), name))
        return sent->head;
    const char *real = NULL;
    json_t *sent_as = NULL;
    json_object_foreach (sent->commits, real, sent_as)
        if (text_equal(json_string_value(sent_as), name))
            return real;
    return NULL;
}
