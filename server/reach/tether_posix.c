#include "server/reach/tether.h"

#include "base/os/posix/descriptor.h"

/* A shell stays behind in the program's process group, reading a pipe that only we could write to.
 * Unlike Linux's signal on a parent's death, this also ends what the program has started. */
static const char script[] = "(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec \"$@\" 3<&-";

bool tether_start(struct process *process, const struct process_spec *spec, int *tether,
                  struct error *err) {
    int ends[2];
    if (!os_pipe(ends))
        return error_system(err, "cannot make a pipe");
    AUTO_CLOSE int theirs = ends[0];
    *tether = ends[1];
    AUTO_STRINGS struct string_list arguments = {0};
    string_list_split(&arguments, "/bin/sh -c", " ");
    string_list_add(&arguments, script);
    string_list_add(&arguments, "sh");
    string_list_add_all(&arguments, spec->arguments);
    return process_start(process,
                         &(struct process_spec){&arguments, spec->environment,
                                                .descriptors = &theirs, .descriptor_count = 1},
                         err);
}
