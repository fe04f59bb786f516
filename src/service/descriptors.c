#include "service/descriptors.h"

#include <sys/param.h>

#include "fastcgi/fastcgi.h"
#include "limits/redis.h"

enum {
    /*
     * The descriptors that belong to no request: the standard streams, the listener, epoll, the
     * signalfd, the jobs' eventfd, the root, the creation lock, three for counting the root, those
     * that are open only for a moment, and spares.
     */
    WORKERS_OWN = 24 + REDIS_DESCRIPTORS,
    LEAST_ROOM = 12,
    HELD_BACK_ONE_IN = 4,
};

void descriptors_set_limit(struct descriptors *descriptors, size_t limit)
{
    descriptors->room = MAX(limit, WORKERS_OWN + LEAST_ROOM) - WORKERS_OWN;
}

size_t descriptors_max_connections(const struct descriptors *descriptors)
{
    return MIN(descriptors->room - descriptors->room / HELD_BACK_ONE_IN, FASTCGI_MAX_CONNECTIONS);
}

static bool has_room(const struct descriptors *descriptors, size_t count)
{
    return descriptors->connections + descriptors->taken + count <= descriptors->room;
}

bool descriptors_allow_connection(const struct descriptors *descriptors)
{
    return descriptors->connections < descriptors_max_connections(descriptors) &&
           has_room(descriptors, 1);
}

bool descriptors_take(struct descriptors *descriptors, size_t *held, size_t count)
{
    if (*held >= count)
        return true;
    if (!has_room(descriptors, count - *held))
        return false;
    descriptors->taken += count - *held;
    *held = count;
    return true;
}

void descriptors_give_back(struct descriptors *descriptors, size_t *held)
{
    descriptors->taken -= *held;
    *held = 0;
}
