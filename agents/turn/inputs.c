#include "agents/turn/inputs.h"

#include "agents/descriptor/descriptor.h"
#include "policy/agent_inputs.h"

json_t *turn_inputs_taken_by(const struct agent *agent) {
    const json_t *attachments = json_object_get(agent->descriptor, "attachments");
    AUTO_STRINGS struct string_list efforts = {0};
    json_get_strings(agent->descriptor, "efforts", &efforts);
    /* A script finds any file in its home, and all that it prints is shown. */
    bool is_script = !agent->info.needs_model;
    return json_pack("{sb sb so sb}", "attachments", is_script || attachments, "images",
                     is_script || json_get_text(attachments, "images"), "efforts",
                     json_from_strings(&efforts), "verbose",
                     is_script || agent->dialect != &dialect_text);
}

bool turn_inputs_check(const struct turn_inputs *inputs, const struct agent *agent,
                       struct error *err) {
    AUTO_JSON json_t *takes = turn_inputs_taken_by(agent);
    const struct inputs_wanted wanted = {inputs->attachments.count > 0,
                                         attachments_any_image(&inputs->attachments),
                                         inputs->effort, inputs->verbose};
    return inputs_check(agent->name, takes, wanted, err);
}

void turn_inputs_free(struct turn_inputs *inputs) {
    attachments_free(&inputs->attachments);
    free(inputs->effort);
}
