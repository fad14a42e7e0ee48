/* agents/turn/recipe.h: follows a descriptor's launch steps for one turn. */
#pragma once

#include "agents/descriptor/condition.h"
#include "agents/descriptor/template.h"
#include "policy/launch.h"

/* Adds the "copies" of each step that holds. */
void recipe_copies(const json_t *steps, const struct situation *situation, struct string_list *out);

/* Adds the arguments, environment and input of each step that holds to `launch`, and writes their
 * files into `home`. It works out {tools} and {settings} itself. */
MUST_CHECK bool recipe_follow(const json_t *steps, const struct situation *situation,
                              struct template_values values, const char *home,
                              struct launch *launch, struct error *err);
