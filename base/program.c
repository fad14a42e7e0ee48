#include "base/program.h"

#include "base/memory.h"
#include "base/os/system.h"

void program_output_take(void *context, enum process_stream stream, const char *bytes,
                         size_t size) {
    struct program_output *output = context;
    size_t most = SMALLER(output->most_said, sizeof output->said - 1);
    struct error err;
    if (stream == PROCESS_STDERR)
        strncat(output->said, bytes, SMALLER(size, most - strlen(output->said)));
    else if (output->to && !writer_write(output->to, bytes, size, &err))
        output->failure = err;
}

bool program_read_output(const struct string_list *arguments, const struct string_list *environment,
                         int64_t most_ms, struct buffer *out) {
    const struct process_spec spec = {.arguments = arguments, .environment = environment};
    const struct writer to = writer_to_buffer(out);
    struct program_output output = {.to = &to};
    struct process *process = NULL;
    struct error ignored;
    int exit_code = -1;
    int64_t deadline = os_steady_ms() + most_ms;
    bool running = process_new(&process, &ignored) && process_start(process, &spec, &ignored);
    while (running && os_steady_ms() < deadline)
        running = !process_wait(process, deadline - os_steady_ms(), program_output_take, &output,
                                &exit_code);
    process_free(process);
    return exit_code == 0;
}
