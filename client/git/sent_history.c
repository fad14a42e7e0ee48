#include "client/git/sent_history.h"

#include "base/encoding.h"
#include "base/text.h"
#include "client/state_file.h"

#include <string.h>

#define RECORD_FILE "sent.json"
#define VERDICTS_FILE "verdicts"

char *sent_history_folder(const struct project *project,
                          const struct client_conversation *conversation) {
    const char *url = conversation->host_url;
    AUTO_FREE char *name = hex_encode(fingerprint_of(url, strlen(url)).bytes, 12);
    return text_format("%s/git/sent-%s", project->folder, name);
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
