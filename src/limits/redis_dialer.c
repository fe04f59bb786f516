#include "limits/redis_dialer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct redis_dialer {
    int fd;
    atomic_int holders; /* the thread and its starter; the last to let go frees it all */
    atomic_bool is_done;

    /* The thread's until it is done. */
    struct redis_route route;
    struct host_port node;
    struct redis_connection *connection;
    struct redis_failure failure;
};

static void destroy(struct redis_dialer *dialer)
{
    if (dialer->fd >= 0)
        close(dialer->fd);
    redis_connection_free(dialer->connection);
    redis_route_free(&dialer->route);
    free(dialer);
}

void redis_dialer_release(struct redis_dialer *dialer)
{
    if (atomic_fetch_sub(&dialer->holders, 1) == 1)
        destroy(dialer);
}

static void *dial(void *argument)
{
    struct redis_dialer *dialer = argument;

    dialer->connection =
        dialer->node.port != 0
            ? redis_route_connect_to(&dialer->route, &dialer->node, &dialer->failure)
            : redis_route_connect(&dialer->route, &dialer->failure);
    atomic_store(&dialer->is_done, true);
    eventfd_write(dialer->fd, 1);
    redis_dialer_release(dialer);
    return NULL;
}

/* Signals are for the worker's loop, so the thread starts with all of them blocked. */
static int start_thread(struct redis_dialer *dialer)
{
    sigset_t all, previous;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int error = pthread_create(&thread, NULL, dial, dialer);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!error)
        pthread_detach(thread);
    return error;
}

struct redis_dialer *redis_dialer_start(const struct redis_route *route,
                                        const struct host_port *node)
{
    struct redis_dialer *dialer = calloc(1, sizeof *dialer);

    if (!dialer)
        return NULL;
    atomic_init(&dialer->holders, 2);
    redis_route_copy(&dialer->route, route);
    if (node)
        dialer->node = *node;
    dialer->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int error = dialer->fd < 0 ? errno : start_thread(dialer);
    if (!error)
        return dialer;
    destroy(dialer);
    errno = error;
    return NULL;
}

int redis_dialer_fd(const struct redis_dialer *dialer)
{
    return dialer->fd;
}

bool redis_dialer_is_done(const struct redis_dialer *dialer)
{
    return atomic_load(&dialer->is_done);
}

struct redis_connection *redis_dialer_collect(struct redis_dialer *dialer,
                                              struct redis_route *route,
                                              struct redis_failure *failure)
{
    struct redis_connection *connection = dialer->connection;

    dialer->connection = NULL;
    *failure = dialer->failure;
    redis_route_free(route);
    redis_route_copy(route, &dialer->route);
    return connection;
}
