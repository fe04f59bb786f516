/* The monotonic clock, for deadlines and durations. */
#pragma once

#include <stdint.h>
#include <time.h>

int64_t clock_now_us(void);
int64_t clock_now_ms(void);

struct timespec clock_timespec(int64_t ms);

/* May return early if a signal arrives. */
void clock_sleep_ms(int64_t duration_ms);
