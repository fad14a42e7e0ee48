#include "agents/turn/agent_prompt.h"

#include "agents/descriptor/descriptor.h"
#include "agents/turn/slash_command.h"
#include "base/file.h"
#include "base/text.h"

char *agent_prompt_as_plain_text(const struct agent *agent, const char *text) {
    bool is_command = agent->info.needs_model && text[strspn(text, " \t\r\n")] == '/';
    return text_format("%s%s", is_command ? "The user says:\n\n" : "", text);
}

/* A command of the project's stays in front, where the CLI looks for it. */
static char *text_for_agent(const struct turn_spec *spec, const struct conversation *earlier,
                            const char *command) {
    const char *asked = spec->prompt + (command ? strlen(command) : 0);
    AUTO_FREE char *prompt = earlier ? conversation_prompt(earlier, asked) : text_copy(asked);
    if (command)
        return text_format("%s%s%s", command, text_equal(prompt, asked) ? "" : " ", prompt);
    return agent_prompt_as_plain_text(spec->agent, prompt);
}

char *agent_prompt_find_command(const struct turn_spec *spec) {
    AUTO_STRINGS struct string_list places = {0};
    json_get_strings(spec->agent->descriptor, "commands", &places);
    return slash_command_find(spec->project, &places, spec->prompt);
}

void agent_prompt_free(struct agent_prompt *prompt) {
    free(prompt->command);
    free(prompt->attached);
    free(prompt->text);
    json_decref(prompt->blocks);
}

bool agent_prompt_compose(const struct turn_spec *spec, const struct conversation *earlier,
                          struct agent_prompt *out, struct error *err) {
    const struct attachments *attachments = &spec->inputs.attachments;
    const json_t *way = json_object_get(spec->agent->descriptor, "attachments");
    out->command = agent_prompt_find_command(spec);
    out->attached = path_join(spec->view->home, ATTACHMENTS_FOLDER);
    AUTO_FREE char *prompt = text_for_agent(spec, earlier, out->command);
    out->text = spec->agent->info.needs_model
                    ? attachments_add_to_prompt(attachments, out->attached,
                                                json_get_text(way, "images"), prompt)
                    : STEAL(prompt);
    return attachments_place(attachments, spec->home, err) &&
           attachments_content_blocks(attachments, out->attached,
                                      json_object_get(way, "image_block"), out->text, &out->blocks,
                                      err);
}
