#include "client/git/history_choice.h"

#include "base/text.h"
#include "client/state_file.h"

#include <inttypes.h>
#include <string.h>

#define CHOICE_FILE "git.json"

bool history_choice_parse(const char *text, struct history_choice *out, struct error *err) {
    enum { MOST_DIGITS = 9 };
    if (!text) {
        *out = (struct history_choice){0};
    } else if (text_equal_any_case(text, "all")) {
        *out = (struct history_choice){.extent = HISTORY_ALL};
    } else if (text_equal_any_case(text, "none")) {
        *out = (struct history_choice){.extent = HISTORY_NONE};
    } else if (*text && strlen(text) <= MOST_DIGITS && strspn(text, "0123456789") == strlen(text)) {
        int64_t commits = strtol(text, NULL, 10);
        *out = (struct history_choice){commits > 0 ? HISTORY_LAST : HISTORY_NONE, commits};
    } else {
        return error_set(err, ERROR_USAGE,
                         "--history takes a number of commits, all or none, not \"%.50s\"", text);
    }
    return true;
}

char *history_choice_show(struct history_choice choice) {
    return choice.extent == HISTORY_LAST ? text_format("%" PRId64, choice.commits)
                                         : text_copy(choice.extent == HISTORY_ALL ? "all" : "none");
}

bool history_choice_load(const struct project *project, struct history_choice *out,
                         struct error *err) {
    AUTO_FREE char *path = path_join(project->folder, CHOICE_FILE);
    AUTO_JSON json_t *stored = NULL;
    return state_file_load(path, &stored, err) &&
           history_choice_parse(json_get_text(stored, "history"), out, err);
}

bool history_choice_may_save(const struct project *project, struct error *err) {
    AUTO_FREE char *path = path_join(project->folder, CHOICE_FILE);
    return state_file_may_replace(path, err);
}

bool history_choice_save(const struct project *project, struct history_choice choice,
                         struct error *err) {
    AUTO_FREE char *path = path_join(project->folder, CHOICE_FILE);
    AUTO_FREE char *text = history_choice_show(choice);
    AUTO_JSON json_t *stored = json_pack("{ss}", "history", text);
    return state_file_save(path, stored, SURVIVE_POWER_CUT, err);
}
