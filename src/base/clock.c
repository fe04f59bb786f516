#include "base/clock.h"

int64_t clock_now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_now_ms(void)
{
    return clock_now_us() / 1000;
}

struct timespec clock_timespec(int64_t ms)
{
    return (struct timespec){ms / 1000, ms % 1000 * 1000000};
}

void clock_sleep_ms(int64_t duration_ms)
{
    struct timespec duration = clock_timespec(duration_ms);

    nanosleep(&duration, NULL);
}
