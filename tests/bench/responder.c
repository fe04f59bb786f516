/*
 * Usage: responder SOCKET [DIRECTORY]
 *
 * A FastCGI responder that answers 204, with libfcgi, epoll and kept connections. Given a
 * directory, it first appends the body to one of 256 logs there, by the lock protocol. It checks
 * nothing and has no limits, so that is the bound that usagelogd is measured against.
 */
#include <fcgiapp.h>
#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FD = 1024, MAX_EVENTS = 64, LOGS = 256 };

static FCGX_Request requests[MAX_FD];
static int root = -1;
static char paths[LOGS][sizeof "255/events.log"];

static void make_logs(const char *directory)
{
    root = open(directory, O_RDONLY | O_DIRECTORY);
    for (unsigned i = 0; i < LOGS; i++) {
        snprintf(paths[i], sizeof paths[i], "%u", i);
        mkdirat(root, paths[i], 0700);
        snprintf(paths[i], sizeof paths[i], "%u/events.log", i);
        close(openat(root, paths[i], O_WRONLY | O_CREAT, 0600));
    }
}

static void append(const char *body, size_t length)
{
    static unsigned turn;
    const char *path = paths[turn++ % LOGS];
    struct statx opened, named;
    int fd = openat(root, path, O_WRONLY | O_APPEND);

    if (flock(fd, LOCK_EX) != 0 || statx(fd, "", AT_EMPTY_PATH, STATX_INO, &opened) != 0 ||
        statx(root, path, 0, STATX_INO, &named) != 0 || opened.stx_ino != named.stx_ino ||
        write(fd, body, length) != (ssize_t)length)
        abort();
    close(fd);
}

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

/* Answers one request. If the peer has closed the connection, libfcgi closes our end. */
static void answer(FCGX_Request *request)
{
    char body[8192];

    request->keepConnection = request->detached = 1;
    if (FCGX_Accept_r(request) < 0)
        return;
    for (int length; (length = FCGX_GetStr(body, sizeof body, request->in)) > 0;)
        if (root >= 0)
            append(body, (size_t)length);
    FCGX_PutS("Status: 204 No Content\r\n\r\n", request->out);
    FCGX_Finish_r(request);
}

int main(int argc, char **argv)
{
    int listener = argc >= 2 && FCGX_Init() == 0 ? FCGX_OpenSocket(argv[1], SOMAXCONN) : -1;

    if (listener < 0 || fcntl(listener, F_SETFL, O_NONBLOCK) != 0)
        return EXIT_FAILURE;
    if (argc > 2)
        make_logs(argv[2]);
    signal(SIGTERM, SIG_DFL);
    /* Run two workers, with malloc and the scheduler tuned as in the pool's workers. */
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
