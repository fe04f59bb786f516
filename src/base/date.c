#include "base/date.h"

enum { MONTHS = 12, FIRST_YEAR = 2000, LAST_YEAR = 2099, FIRST_MONDAY = 4 };

/* -1 unless the `count` bytes at `start` are digits. */
static int number_at(struct text text, size_t start, size_t count)
{
    int number = 0;

    for (size_t i = start; i < start + count; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return -1;
        number = 10 * number + (text.data[i] - '0');
    }
    return number;
}

/* `month` counts from 0, and may be MONTHS. In our century every fourth year is a leap year. */
static int start_of(int year, int month)
{
    static const int days_before[MONTHS + 1] = {0,   31,  59,  90,  120, 151, 181,
                                                212, 243, 273, 304, 334, 365};
    int years = year - FIRST_YEAR;

    return DATE_FIRST + 365 * years + (years + 3) / 4 + days_before[month] +
           (month > 1 && years % 4 == 0);
}

int date_at_start(struct text text)
{
    if (text.length < DATE_BYTES || text.data[4] != '-' || text.data[7] != '-')
        return DATE_NONE;
    int year = number_at(text, 0, 4);
    int month = number_at(text, 5, 2);
    int day = number_at(text, 8, 2);
    if (year < FIRST_YEAR || year > LAST_YEAR || month < 1 || month > MONTHS || day < 1)
        return DATE_NONE;
    day += start_of(year, month - 1) - 1;
    return day < start_of(year, month) ? day : DATE_NONE;
}

int date_parse(struct text text)
{
    return text.length == DATE_BYTES ? date_at_start(text) : DATE_NONE;
}

int date_parse_second(struct text text)
{
    if (text.length < sizeof "2026-12-25T09:30:00" - 1)
        return 0;
    int hour = number_at(text, DATE_BYTES + 1, 2);
    int minute = number_at(text, DATE_BYTES + 4, 2);
    int second = number_at(text, DATE_BYTES + 7, 2);
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || second < 0 || second > 60)
        return 0;
    /* A leap second stays in its own day. */
    return (hour * 60 + minute) * 60 + (second < 60 ? second : 59);
}

time_t date_parse_time(struct text text)
{
    time_t midnight = (time_t)date_at_start(text) * DATE_DAY_SECONDS;

    return midnight == 0 ? 0 : midnight + date_parse_second(text);
}

int date_of_time(time_t time)
{
    return date_is_valid(time / DATE_DAY_SECONDS) ? (int)(time / DATE_DAY_SECONDS) : DATE_NONE;
}

static struct tm calendar_of(int day)
{
    struct tm calendar = {0};

    gmtime_r(&(time_t){(time_t)day * DATE_DAY_SECONDS}, &calendar);
    return calendar;
}

struct date_text date_format(int day)
{
    struct tm calendar = calendar_of(day);
    struct date_text date = {""};

    strftime(date.text, sizeof date.text, "%Y-%m-%d", &calendar);
    return date;
}

int date_week_start(int day)
{
    return day - (day - FIRST_MONDAY + DATE_WEEK_DAYS) % DATE_WEEK_DAYS;
}

int date_month_start(int day)
{
    return day - (calendar_of(day).tm_mday - 1);
}

int date_next_month_start(int day)
{
    return date_month_start(date_month_start(day) + 31);
}
