#include "pool/systemd.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/address.h"

enum { FIRST_HANDED_OVER_FD = 3 };

int systemd_take_socket(void)
{
    uint64_t pid, count;

    if (!text_to_number(text_from(getenv("LISTEN_PID")), &pid) || pid != (uint64_t)getpid() ||
        !text_to_number(text_from(getenv("LISTEN_FDS")), &count) || count == 0)
        return -1;
    unsetenv("LISTEN_PID");
    unsetenv("LISTEN_FDS");
    return FIRST_HANDED_OVER_FD;
}

void systemd_notify(const char *state)
{
    const char *path = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address;

    if (!path || !address_from_path(&address, path))
        return;
    if (path[0] == '@')
        address.sun_path[0] = '\0'; /* the abstract namespace */
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    sendto(fd, state, strlen(state), MSG_NOSIGNAL | MSG_DONTWAIT, (struct sockaddr *)&address,
           (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
    close(fd);
}
