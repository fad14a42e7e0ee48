#include "policy/launch.h"

struct launch launch_copy(const struct launch *launch) {
    struct launch copy = {.input_stays_open = launch->input_stays_open};
    string_list_add_all(&copy.arguments, &launch->arguments);
    string_list_add_all(&copy.environment, &launch->environment);
    buffer_add(&copy.input, buffer_text(&launch->input), launch->input.size);
    string_list_add_all(&copy.readable, &launch->readable);
    string_list_add_all(&copy.programs, &launch->programs);
    string_list_add_all(&copy.hidden, &launch->hidden);
    string_list_add_all(&copy.search_first, &launch->search_first);
    return copy;
}

void launch_free(struct launch *launch) {
    string_list_free(&launch->arguments);
    string_list_free(&launch->environment);
    buffer_free(&launch->input);
    string_list_free(&launch->readable);
    string_list_free(&launch->programs);
    string_list_free(&launch->hidden);
    string_list_free(&launch->search_first);
}
