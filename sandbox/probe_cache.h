/* sandbox/probe_cache.h: the sandbox's own handle on the answer that sandbox_probe keeps. */
#pragma once

/* Makes the next sandbox_probe start a jail. */
void probe_cache_forget(void);
