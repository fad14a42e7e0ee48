#include "agents/dialects/plan.h"

#include "base/text.h"

enum { MOST_ENTRIES = 100, LONGEST_TEXT = 4 * KB };

/* A text that is too long to keep is left out whole, since a cut could halve a secret. */
static const char *first_text(const json_t *object, const char *const *keys) {
    for (; *keys; keys++) {
        const char *text = json_get_text(object, *keys);
        if (!text_is_empty(text))
            return strlen(text) <= LONGEST_TEXT ? text : "...";
    }
    return NULL;
}

static const char *text_of(const json_t *entry) {
    return first_text(entry,
                      (const char *[]){"subject", "content", "step", "text", "description", NULL});
}

static const char *id_of(const json_t *entry) {
    return first_text(entry, (const char *[]){"id", "taskId", NULL});
}

/* NULL if it names none. */
static const char *status_of(const json_t *entry) {
    const char *status = json_get_text(entry, "status");
    if (json_get_flag(entry, "completed") || text_equal_loosely(status, "completed"))
        return "completed";
    if (text_equal(status, "cancelled") || text_equal(status, "deleted"))
        return "dropped";
    if (text_equal_loosely(status, "in_progress"))
        return "in_progress";
    return status ? "pending" : NULL;
}

static json_t *find(const json_t *plan, const char *id) {
    for (size_t i = 0; i < json_array_size(plan); i++)
        if (text_equal(json_get_text(json_array_get(plan, i), "id"), id))
            return json_array_get(plan, i);
    return NULL;
}

static void put(json_t *plan, const char *id, const char *text, const char *status) {
    json_t *entry = find(plan, id);
    if (!entry && text && json_array_size(plan) < MOST_ENTRIES) {
        entry = json_pack("{so ss}", "id", json_text(id), "status", "pending");
        json_array_append_new(plan, entry);
    }
    if (entry && text)
        json_object_set_new(entry, "text", json_text(text));
    if (entry && status)
        json_object_set_new(entry, "status", json_string(status));
}

void plan_update(json_t *plan, const json_t *entries, bool merge) {
    if (!merge)
        json_array_clear(plan);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        put(plan, id_of(entry), text_of(entry), status_of(entry));
    }
}

bool plan_follow_call(json_t *plan, const char *id, const char *name, const json_t *input) {
    const json_t *todos = json_object_get(input, "todos");
    /* Grok merges unless it is told not to. */
    bool merges = text_equal(name, "todo_write") ? !json_is_false(json_object_get(input, "merge"))
                                                 : json_get_flag(input, "merge");
    if (json_is_array(todos))
        plan_update(plan, todos, merges);
    else if (text_equal(name, "TaskCreate"))
        put(plan, id, text_of(input), NULL);
    else if (text_equal(name, "TaskUpdate"))
        put(plan, id_of(input), json_get_text(input, "subject") ? text_of(input) : NULL,
            status_of(input));
    else
        return false;
    return true;
}

/* Claude Code numbers a task in its result: "Task #3 created". Until then it has its call's id. */
void plan_follow_result(json_t *plan, const char *id, const json_t *output) {
    json_t *entry = find(plan, id);
    const char *mark =
        entry && json_is_string(output) ? strchr(json_string_value(output), '#') : NULL;
    if (mark)
        json_object_set_new(entry, "id", json_stringn(mark + 1, strspn(mark + 1, "0123456789")));
}

json_t *plan_entries(const json_t *plan) {
    json_t *entries = json_array();
    for (size_t i = 0; i < json_array_size(plan); i++) {
        const json_t *entry = json_array_get(plan, i);
        const char *status = json_get_text(entry, "status");
        if (!text_equal(status, "dropped"))
            json_array_append_new(
                entries,
                json_pack("{ss ss}", "text", json_get_text(entry, "text"), "status", status));
    }
    return entries;
}
