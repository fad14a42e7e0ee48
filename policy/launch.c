#include "policy/launch.h"

void launch_free(struct launch *launch) {
    string_list_free(&launch->arguments);
    string_list_free(&launch->environment);
    buffer_free(&launch->input);
    string_list_free(&launch->readable);
    string_list_free(&launch->programs);
}
