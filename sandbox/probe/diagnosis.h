/* sandbox/probe/diagnosis.h: says why there is no kernel jail, and exactly what to do about it. */
#pragma once

#include "sandbox/probe/machine.h"

struct diagnosis {
    const char *cause;
    const char *remedy;
};

/* `complaint` is what a failed start printed, or NULL if there is no program to start. */
struct diagnosis diagnose_bubblewrap(const char *complaint, const struct machine *machine);
struct diagnosis diagnose_seatbelt(const char *complaint, const struct machine *machine);
struct diagnosis diagnose_windows(void);
/* The probe could not even set up its test. */
struct diagnosis diagnose_untried(void);

/* Whether all that failed was mounting a /proc of the jail's own. */
bool complaint_is_about_proc(const char *complaint);
