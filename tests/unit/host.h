/* tests/unit/host.h: a host's store, queue and leases in a scratch folder, with no listener. It
 * shares the agent "shell" with two peers. */
#pragma once

#include "server/service.h"
#include "server/store/peers.h"

extern struct service host;
extern struct peer ann, bob;

int host_setup(void **state);
int host_teardown(void **state);
#define host_test(name) cmocka_unit_test_setup_teardown(name, host_setup, host_teardown)
