#include "client/remote/isolation_info.h"

static struct control_info read_control(const json_t *json, const char *name) {
    const json_t *control = json_object_get(json_object_get(json, "controls"), name);
    return (struct control_info){.is_off = control && !json_get_flag(control, "on"),
                                 .enforced = json_get_text(control, "enforced")};
}

struct isolation_info isolation_info_read(const json_t *json) {
    return (struct isolation_info){.level = json_get_text(json, "level"),
                                   .mechanism = json_get_text(json, "mechanism"),
                                   .preset = json_get_text(json, "preset"),
                                   .network = read_control(json, "network"),
                                   .web_search = read_control(json, "web_search"),
                                   .edits = read_control(json, "edits"),
                                   .shell = read_control(json, "shell")};
}
