#include "base/program.h"

#include "base/os/process.h"
#include "base/os/system.h"

static void keep_output(void *out, enum process_stream stream, const char *bytes, size_t size) {
    if (stream == PROCESS_STDOUT)
        buffer_add(out, bytes, size);
}

bool program_read_output(const struct string_list *arguments, const struct string_list *environment,
                         int64_t most_ms, struct buffer *out) {
    const struct process_spec spec = {.arguments = arguments, .environment = environment};
    struct process *process = NULL;
    struct error ignored;
    int exit_code = -1;
    int64_t deadline = os_steady_ms() + most_ms;
    bool running = process_new(&process, &ignored) && process_start(process, &spec, &ignored);
    while (running && os_steady_ms() < deadline)
        running = !process_wait(process, deadline - os_steady_ms(), keep_output, out, &exit_code);
    process_free(process);
    return exit_code == 0;
}
