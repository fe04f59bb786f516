/*
 * A FastCGI responder that does nothing but answer 204, with libfcgi, epoll and kept connections.
 * No pool behind nginx can be faster, so it is the limit that usagelogd is measured against.
 */
#include <fcgiapp.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_FD = 1024, MAX_EVENTS = 64 };

static FCGX_Request requests[MAX_FD];

static void watch(int epoll, int fd)
{
    epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN, .data.fd = fd});
}

static void add_connection(int epoll, int listener)
{
    int fd = accept(listener, NULL, NULL);

    if (fd < 0 || fd >= MAX_FD)
        return;
    FCGX_InitRequest(&requests[fd], -1, 0);
    requests[fd].ipcFd = fd;
    watch(epoll, fd);
}

/* libfcgi closes a connection that has ended. */
static void answer(FCGX_Request *request)
{
    char body[8192];

    request->keepConnection = request->detached = 1;
    if (FCGX_Accept_r(request) < 0)
        return;
    while (FCGX_GetStr(body, sizeof body, request->in) > 0)
        continue;
    FCGX_PutS("Status: 204 No Content\r\n\r\n", request->out);
    FCGX_Finish_r(request);
}

int main(int argc, char **argv)
{
    int listener = argc == 2 && FCGX_Init() == 0 ? FCGX_OpenSocket(argv[1], SOMAXCONN) : -1;

    if (listener < 0 || fcntl(listener, F_SETFL, O_NONBLOCK) != 0)
        return EXIT_FAILURE;
    signal(SIGTERM, SIG_DFL);
    /* Two workers, with the same hints as the pool's. */
    mallopt(M_MXFAST, 0);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    if (fork() == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);

    int epoll = epoll_create1(0);
    watch(epoll, listener);
    for (;;) {
        struct epoll_event events[MAX_EVENTS];
        int count = epoll_wait(epoll, events, MAX_EVENTS, -1);
        for (int i = 0; i < count; i++) {
            if (events[i].data.fd == listener)
                add_connection(epoll, listener);
            else
                answer(&requests[events[i].data.fd]);
        }
    }
}
