/* One attempt to connect, made by a thread, since resolving a name can only be done by waiting. */
#pragma once

#include "limits/redis_route.h"

struct redis_dialer;

/*
 * Connects by a copy of the route, or straight to `node` if that is not NULL. Returns NULL, with
 * errno, if the attempt cannot be started.
 */
struct redis_dialer *redis_dialer_start(const struct redis_route *route,
                                        const struct host_port *node);

/* Readable once the attempt is over. */
int redis_dialer_fd(const struct redis_dialer *dialer);

bool redis_dialer_is_done(const struct redis_dialer *dialer);

/* Once it is done: returns the connection or NULL, and updates the route with what was found. */
struct redis_connection *redis_dialer_collect(struct redis_dialer *dialer,
                                              struct redis_route *route,
                                              struct redis_failure *failure);

/* At any time, and without waiting. A thread that is still at work cleans up when it ends. */
void redis_dialer_release(struct redis_dialer *dialer);
