/* libusagelog's public functions. */
#pragma GCC visibility push(default)
#include "library/usagelog.h"
#pragma GCC visibility pop

#include <errno.h>
#include <pthread.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "base/clock.h"
#include "config/settings.h"
#include "events/line.h"
#include "events/schema_file.h"
#include "library/interruptions.h"
#include "store/local_log.h"

/* One for the process, so that an emit needs no handle. */
static struct {
    pthread_once_t once;
    /* These three do not change after load(). */
    bool active;
    struct problem problem;
    struct schema schema;

    pthread_mutex_t mutex; /* guards the two members below */
    struct line_stamp stamp;
    struct local_log log;
} library = {.once = PTHREAD_ONCE_INIT, .mutex = PTHREAD_MUTEX_INITIALIZER, .log.log.fd = -1};

/* The thread's last answer from usagelog_enabled. Recording an event resets it. */
static _Thread_local bool was_enabled;

static void before_fork(void)
{
    pthread_mutex_lock(&library.mutex);
}

static void after_fork_in_parent(void)
{
    pthread_mutex_unlock(&library.mutex);
}

static void after_fork_in_child(void)
{
    local_log_close(&library.log);
    pthread_mutex_unlock(&library.mutex);
}

/* This is not part of load(), since a child that is forked during load() runs it again. */
__attribute__((constructor)) static void watch_forks(void)
{
    if (pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) != 0)
        problem_set(&library.problem, "out of memory");
}

static bool activate(struct settings *settings, struct problem *problem)
{
    if (getauxval(AT_SECURE))
        return FAIL(problem, "a set-ID program cannot trust its environment to name the root");
    if (!settings_load(settings, NULL, NULL, problem) || !settings_record_locally(settings))
        return false;
    if (!local_log_init(&library.log, settings, problem))
        return false;
    line_stamp_init(&library.stamp);
    return schema_file_load(&library.schema, settings->schema_path, problem);
}

static void load(void)
{
    struct settings *settings = malloc(sizeof *settings); /* the caller's stack may be small */
    struct interruptions saved;

    if (!settings) {
        problem_set(&library.problem, "out of memory");
        return;
    }
    interruptions_block(&saved);
    library.active = !library.problem.text[0] && activate(settings, &library.problem);
    interruptions_restore(&saved, false);
    sodium_memzero(settings, sizeof *settings);
    free(settings);
}

static bool build_event(struct event *event, const char *name, const struct usagelog_field *fields,
                        size_t count)
{
    if ((count > 0 && !fields) ||
        event_begin(event, &library.schema, text_from(name), SOURCE_LOCAL_PROCESS) != EVENT_OK)
        return false;
    for (size_t i = 0; i < count; i++)
        if (event_set(event, text_from(fields[i].name), text_from(fields[i].value)) != EVENT_OK)
            return false;
    return event_finish(event) == EVENT_OK;
}

static enum usagelog_result append(const struct event *event)
{
    char storage[LINE_MAX_BYTES];
    struct buffer line = BUFFER_OVER(storage);
    /* Set before the mutex, so that threads behind a locked log do not wait a second each. */
    int64_t deadline_ms = clock_now_ms() + LOG_LOCK_TIMEOUT_MS;
    struct interruptions saved;

    interruptions_block(&saved);
    pthread_mutex_lock(&library.mutex);
    line_stamp_set_time(&library.stamp, time(NULL));
    line_write(&line, &library.stamp, event);
    int error = local_log_append(&library.log, buffer_text(&line), deadline_ms);
    pthread_mutex_unlock(&library.mutex);
    interruptions_restore(&saved, error == EFBIG);
    if (!error)
        return USAGELOG_WRITTEN;
    return error == LOG_FULL ? USAGELOG_FULL : USAGELOG_UNAVAILABLE;
}

int usagelog_enabled(void)
{
    int callers_errno = errno;

    pthread_once(&library.once, load);
    was_enabled = library.active && !local_log_is_disabled(&library.log);
    errno = callers_errno;
    return was_enabled;
}

enum usagelog_result usagelog_record_after_check(const char *event,
                                                 const struct usagelog_field *fields,
                                                 size_t field_count)
{
    int callers_errno = errno;
    struct event built;

    if (!was_enabled && !usagelog_enabled())
        return USAGELOG_OFF;
    was_enabled = false;
    if (!build_event(&built, event, fields, field_count))
        return USAGELOG_INVALID;
    enum usagelog_result result = append(&built);
    errno = callers_errno;
    return result;
}

enum usagelog_result usagelog_record(const char *event, const struct usagelog_field *fields,
                                     size_t field_count)
{
    was_enabled = false;
    return usagelog_record_after_check(event, fields, field_count);
}

const char *usagelog_problem(void)
{
    return usagelog_enabled() || !library.problem.text[0] ? NULL : library.problem.text;
}
