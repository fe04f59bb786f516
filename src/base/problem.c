#include "base/problem.h"

#include <stdarg.h>
#include <stdio.h>

void problem_set(struct problem *problem, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    problem->status = EX_IOERR;
}

void problem_locate(struct problem *problem, const char *format, ...)
{
    struct problem cause = *problem;
    struct problem place;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(place.text, sizeof place.text, format, arguments);
    va_end(arguments);
    problem_set(problem, "%s: %s", place.text, cause.text);
    problem->status = cause.status;
}
