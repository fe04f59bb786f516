/* The monotonic clock, for deadlines and durations. */
#pragma once

#include <stdint.h>

int64_t clock_now_us(void);
int64_t clock_now_ms(void);

/* May return early if a signal arrives. */
void clock_sleep_ms(int64_t duration_ms);
