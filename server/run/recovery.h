/* server/run/recovery.h: puts right what a server that did not stop in good order left behind. */
#pragma once

#include "server/store/store.h"

/* Before serving, with the state folder locked. */
MUST_CHECK bool recovery_run(struct store *store, struct error *err);
