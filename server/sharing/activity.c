#include "server/sharing/activity.h"

#include "base/file.h"
#include "base/os/file.h"
#include "base/text.h"
#include "server/run/folders.h"
#include "server/store/pool/hosts.h"
#include "server/store/runs.h"

enum { BLOCK_BYTES = 64 * 1024 };

/* `open` has the calls that have not ended, by id. */
static void note_tool(const char *text, size_t size, json_t *open, json_t *tools) {
    AUTO_JSON json_t *event = json_parse(text, size);
    const char *id = json_get_text(event, "id");
    if (!id)
        return;
    json_t *earlier = json_object_get(open, id);
    if (earlier)
        json_object_update(earlier, event);
    else
        json_array_append(tools, event);
    if (!text_equal(json_get_text(event, "state"), "started"))
        json_object_del(open, id);
    else if (!earlier && *id)
        json_object_set(open, id, event);
}

static bool read_tools(const char *path, json_t *tools, struct error *err) {
    static const char start[] = "tool ";
    AUTO_CLOSE int events = os_open(path, OPEN_READ);
    AUTO_JSON json_t *open = json_object();
    AUTO_BUFFER struct buffer lines = {0};
    for (size_t got = 1; got > 0;) {
        if (events < 0 || !os_read(events, buffer_reserve(&lines, BLOCK_BYTES), BLOCK_BYTES, &got))
            return error_system(err, "cannot read the run's events");
        buffer_resize(&lines, lines.size + got);
        const char *line = lines.data;
        for (const char *end = NULL; (end = strchr(line, '\n')); line = end + 1)
            if (text_starts_with(line, start))
                note_tool(line + strlen(start), (size_t)(end - line) - strlen(start), open, tools);
        buffer_drop_front(&lines, (size_t)(line - lines.data));
    }
    return true;
}

/* A run that goes on, or was interrupted, has no result. */
static bool read_files(const char *path, json_t *activity, struct error *err) {
    AUTO_BUFFER struct buffer text = {0};
    AUTO_JSON json_t *result = NULL;
    if (!file_read(path, SIZE_MAX, &text, err))
        return err->code == ERROR_NOT_FOUND;
    if (!json_parse_object(text.data, text.size, RESULT_FILE, &result, err))
        return false;
    json_object_set(activity, "changes", json_object_get(result, "changes"));
    json_object_set(activity, "omitted", json_object_get(result, "omitted"));
    return true;
}

bool activity_of_run(struct store *store, const char *id, json_t **out, struct error *err) {
    AUTO_RUN_SUMMARY struct run_summary run = {0};
    AUTO_JSON json_t *holder = NULL;
    if (!runs_find(store, id, &run, err) ||
        !hosts_find_holder(store, HELD_RUN, NULL, run.id, &holder, err))
        return false;
    if (holder && !json_get_flag(holder, "own"))
        return error_set(err, ERROR_NOT_FOUND,
                         "what run %s did is kept on another host of the pool; ask on %s", run.id,
                         json_get_text(holder, "name"));
    AUTO_FREE char *events = folder_result_file(store_folder(store), run.id, EVENTS_FILE);
    AUTO_FREE char *result = folder_result_file(store_folder(store), run.id, RESULT_FILE);
    AUTO_JSON json_t *activity =
        json_pack("{so s[] s[] s[]}", "run", run_summary_to_json(&run, FOR_OPERATOR), "tools",
                  "changes", "omitted");
    if (!read_tools(events, json_object_get(activity, "tools"), err) ||
        !read_files(result, activity, err))
        return false;
    *out = STEAL(activity);
    return true;
}
