/* A descriptor is refused with its own error code, or can be followed under every preset. */
#include "agents/descriptor/descriptor.h"
#include "agents/turn/recipe.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AUTO_AGENT struct agent *agent = NULL;
    struct error err = {0};
    if (!descriptor_parse("fuzz", (const char *)data, size, &agent, &err)) {
        if (err.code != ERROR_BAD_DESCRIPTOR)
            abort();
        return 0;
    }
    for (size_t i = 0; i < PRESET_COUNT; i++) {
        struct policy policy = {0};
        memcpy(policy.on, presets[i].on, sizeof policy.on);
        const struct situation situation = {.policy = &policy, .key = i % 2, .model = true};
        const struct template_values values = {{[PLACEHOLDER_PROMPT] = "{key} \xff"}};
        AUTO_LAUNCH struct launch launch = {0};
        /* With no such home, writing a file is the one thing that may fail. */
        if (agent_check_policy(agent, &policy, &err) &&
            !recipe_follow(agent->launch, &situation, values, "", &launch, &err) &&
            err.code != ERROR_SYSTEM)
            abort();
    }
    return 0;
}
