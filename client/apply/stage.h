/* client/apply/stage.h: writes a plan's new files whole, with their attributes, beside where they
 * will go. Each waits in a stage: a hidden folder in the deepest of its folders that exists. There
 * it inherits the group, ACL and label that it would in its own place, on the same file system. */
#pragma once

#include "client/apply/plan.h"
#include "client/project.h"

/* It changes nothing but the stages, and saves the attributes of all that the plan will replace or
 * remove. It sets each step's `in_place`, and adds to its note what can't be kept.
 * `restored` are the attributes that were saved for the plan that this one reverses, or NULL. */
MUST_CHECK bool stage_plan(const struct project *project, struct plan *plan,
                           const struct edits *journal, const struct edits *restored,
                           struct error *err);

/* Where the step's file waits, from the project's top. */
char *stage_path(const struct project *project, const struct step *step);
/* Removes the stages of this journal's plan, and of any that reverses it. */
void stage_remove(const struct project *project, const struct edits *journal);
