/* Preloaded into the pool: a timer of exactly a minute fires every 50 ms, and any other never. */
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int timerfd_settime(int fd, int flags, const struct itimerspec *wanted, struct itimerspec *old);

int timerfd_settime(int fd, int flags, const struct itimerspec *wanted, struct itimerspec *old)
{
    const struct timespec moment = {.tv_nsec = 50000000};
    struct itimerspec given = {{0}, {0}};

    if (wanted->it_value.tv_sec == 60 && wanted->it_interval.tv_sec == 60)
        given = (struct itimerspec){moment, moment};
    return (int)syscall(SYS_timerfd_settime, fd, flags, &given, old);
}
