#include "pool/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/clock.h"
#include "pool/systemd.h"

enum { SOCKET_MODE = 0660, DIRECTORY_LOCK_TRIES = 100, DIRECTORY_LOCK_PAUSE_MS = 10 };

/* The workers of a master that was killed keep its socket open until they have died too. */
enum { DYING_POOL_MS = 2000, DYING_POOL_PAUSE_MS = 20 };

#define KEEP_GROUP ((gid_t)-1)

static const char *path_of(const struct listener *listener)
{
    return ((const struct sockaddr_un *)&listener->address)->sun_path;
}

static bool resolve_host(struct listener *listener, const char *listen, struct problem *problem)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    struct host_port target;

    if (!address_parse_host_port(&target, text_from(listen), 0))
        return FAIL(problem, "USAGE_LISTEN must be a socket's path or host:port, such as "
                             "127.0.0.1:9000 or [::1]:9000");
    int error = getaddrinfo(target.host, strrchr(listen, ':') + 1, &hints, &found);
    if (error)
        return FAIL(problem, "USAGE_LISTEN: cannot resolve %s: %s; give an IP address", target.host,
                    gai_strerror(error));
    memcpy(&listener->address, found->ai_addr, found->ai_addrlen);
    listener->address_length = found->ai_addrlen;
    freeaddrinfo(found);
    return true;
}

bool listener_resolve(struct listener *listener, const char *listen, struct problem *problem)
{
    *listener = (struct listener){.fd = -1, .group = KEEP_GROUP};
    if (strchr(listen, ':') && !strchr(listen, '/'))
        return resolve_host(listener, listen, problem);
    if (text_is_made_of(text_from(listen), TEXT_DIGITS))
        return FAIL(problem, "USAGE_LISTEN is a port alone; add the host, as in 127.0.0.1:9000");
    listener->address_length = sizeof(struct sockaddr_un);
    return address_from_path((struct sockaddr_un *)&listener->address, listen) ||
           FAIL(problem, "USAGE_LISTEN is too long for a socket; keep the path within 107 bytes");
}

static bool inherit(struct listener *listener, int fd, struct problem *problem)
{
    int listening = 0;
    socklen_t length = sizeof listening;

    *listener =
        (struct listener){.fd = fd, .inherited = true, .address_length = sizeof listener->address};
    if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &length) == 0 && listening &&
        getsockname(fd, (struct sockaddr *)&listener->address, &listener->address_length) == 0 &&
        fcntl(fd, F_SETFL, O_NONBLOCK) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0)
        return true;
    return FAIL(problem,
                "what systemd handed over is not listening; use ListenStream and Accept=no");
}

static bool find_group(struct listener *listener, const char *name, struct problem *problem)
{
    const struct group *group = name[0] ? getgrnam(name) : NULL;
    uint64_t number = KEEP_GROUP;

    if (name[0] && !group && !(text_to_number(text_from(name), &number) && number < KEEP_GROUP))
        return FAIL(problem, "USAGE_SOCKET_GROUP: there is no group %s; name nginx's group", name);
    listener->group = group ? group->gr_gid : (gid_t)number;
    return true;
}

bool listener_plan(struct listener *listener, const struct config *config, struct problem *problem)
{
    int handed_over = systemd_take_socket();
    struct in6_addr ip;

    if (handed_over >= 0 ? !inherit(listener, handed_over, problem)
                         : !listener_resolve(listener, config->settings.listen, problem) ||
                               !find_group(listener, config->settings.socket_group, problem))
        return false;
    if (address_get_ip(&ip, &listener->address) && !address_is_loopback(&ip) &&
        config->peers.count == 0)
        return FAIL(problem, "USAGE_LISTEN is not on loopback, so anyone could speak for nginx; "
                             "list nginx's addresses in FCGI_WEB_SERVER_ADDRS");
    return true;
}

static int bind_address(const struct listener *listener)
{
    const struct sockaddr *address = (const struct sockaddr *)&listener->address;

    return bind(listener->fd, address, listener->address_length) == 0 ? 0 : errno;
}

/* A socket that refuses connections was left by a pool that was killed. */
static bool is_abandoned(const struct listener *listener)
{
    struct stat status;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool abandoned =
        lstat(path_of(listener), &status) == 0 && S_ISSOCK(status.st_mode) &&
        connect(fd, (const struct sockaddr *)&listener->address, listener->address_length) != 0 &&
        errno == ECONNREFUSED;

    close(fd);
    return abandoned;
}

static int bind_path(struct listener *listener)
{
    const char *path = path_of(listener);

    if (is_abandoned(listener))
        unlink(path);
    int error = bind_address(listener);
    if (error)
        return error;
    if (lstat(path, &listener->file) != 0 || chmod(path, SOCKET_MODE) != 0 ||
        lchown(path, (uid_t)-1, listener->group) != 0)
        return errno;
    return listen(listener->fd, SOMAXCONN) == 0 ? 0 : errno;
}

/*
 * The lock on the directory keeps two pools that start at once from removing each other's socket.
 */
static int open_path(struct listener *listener)
{
    struct sockaddr_un copy = *(const struct sockaddr_un *)&listener->address;
    const char *parent = dirname(copy.sun_path);

    if (mkdir(parent, 0755) == 0)
        chmod(parent, 0755); /* nginx must get through, whatever our umask */
    int directory = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; directory >= 0 && i < DIRECTORY_LOCK_TRIES; i++) {
        if (flock(directory, LOCK_EX | LOCK_NB) == 0)
            break;
        clock_sleep_ms(DIRECTORY_LOCK_PAUSE_MS);
    }
    int error = bind_path(listener);
    if (directory >= 0)
        close(directory);
    return error;
}

static int open_port(const struct listener *listener)
{
    int error = setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0
                    ? bind_address(listener)
                    : errno;

    return error || listen(listener->fd, SOMAXCONN) == 0 ? error : errno;
}

static int try_open(struct listener *listener)
{
    return listener->address.ss_family == AF_UNIX ? open_path(listener) : open_port(listener);
}

bool listener_open(struct listener *listener, struct problem *problem)
{
    int64_t deadline_ms = clock_now_ms() + DYING_POOL_MS;

    if (listener->inherited)
        return true;
    listener->fd =
        socket(listener->address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int error = listener->fd < 0 ? errno : try_open(listener);
    while (error == EADDRINUSE && clock_now_ms() < deadline_ms) {
        clock_sleep_ms(DYING_POOL_PAUSE_MS);
        error = try_open(listener);
    }
    if (!error)
        return true;
    listener_remove(listener);
    if (error == EADDRINUSE)
        return FAIL(problem,
                    "another pool or file is there; stop that pool, or change USAGE_LISTEN");
    if (error == EPERM)
        return FAIL(problem, "this user is not in USAGE_SOCKET_GROUP; add the user to that group");
    return FAIL(problem, "%s; set USAGE_LISTEN to a socket that this user can make",
                strerror(error));
}

int listener_accept(const struct listener *listener, const struct config *config,
                    enum peer_kind *peer_kind)
{
    struct sockaddr_storage peer = {0};
    socklen_t length = sizeof peer;
    struct in6_addr ip;
    int fd = accept4(listener->fd, (struct sockaddr *)&peer, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);

    *peer_kind = PEER_WEB_SERVER;
    if (fd < 0 || !address_get_ip(&ip, &peer))
        return fd;
    *peer_kind = allowlist_judge(&config->peers, &ip, fd);
    if (*peer_kind == PEER_STRANGER) {
        close(fd);
        errno = EACCES;
        return -1;
    }
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    return fd;
}

void listener_remove(struct listener *listener)
{
    struct stat now;

    if (S_ISSOCK(listener->file.st_mode) && lstat(path_of(listener), &now) == 0 &&
        now.st_ino == listener->file.st_ino && now.st_dev == listener->file.st_dev)
        unlink(path_of(listener));
    if (listener->fd >= 0)
        close(listener->fd);
    listener->fd = -1;
}
