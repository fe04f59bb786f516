/*
 * libusagelog records events in the log of a local install. `usagelog schema gen c` wraps it in
 * macros that the compiler checks. Build with `pkg-config --cflags --libs usagelog`.
 *
 * There is nothing to set up or shut down. The first call reads the environment, the default env
 * file and the schema, which then hold for the life of the process. The next event notices the
 * marker that `usagelog disable` makes, and a log or root that was replaced.
 *
 * Any thread may call, and so may a child after fork, but a signal handler may not. No function
 * prints, exits, changes errno, is a cancellation point or raises a signal, even at a file size
 * limit. A set-user-ID or set-group-ID program records nothing.
 *
 * The library keeps one close-on-exec descriptor for the log, and copes if the program closes it.
 * `usagelog compact` works meanwhile. But it can then no longer tell whether a writer that takes no
 * lock has the log open too, and gives such a writer half a second to finish.
 */
#ifndef USAGELOG_H
#define USAGELOG_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum usagelog_result {
    USAGELOG_WRITTEN = 0,    /* the line is in the log; with USAGE_FSYNC, on the disk */
    USAGELOG_OFF = 1,        /* see usagelog_enabled; nothing was created */
    USAGELOG_INVALID = 2,    /* the schema does not allow the event */
    USAGELOG_FULL = 3,       /* the line would take the log past USAGE_MAX_LOG_BYTES */
    USAGELOG_UNAVAILABLE = 4 /* the disk failed, or the log stayed locked for a second */
};

struct usagelog_field {
    const char *name;
    const char *value;
};

/* 1 if recording is on now. 0 after either opt-out, in hosted mode, or if there is a problem. */
int usagelog_enabled(void);

/*
 * Records `event`, given each of its fields once, in any order. A field with a default may be left
 * out. A field with buckets takes a bucket's name, or a decimal number such as "250" or "0.5e3", of
 * which only the bucket is written. No pointer is kept.
 */
enum usagelog_result usagelog_record(const char *event, const struct usagelog_field *fields,
                                     size_t field_count);

/*
 * For `usagelog_enabled() ? usagelog_record_after_check(...) : USAGELOG_OFF`. As usagelog_record,
 * but the answer that this thread has just had saves one look for the marker.
 */
enum usagelog_result usagelog_record_after_check(const char *event,
                                                 const struct usagelog_field *fields,
                                                 size_t field_count);

/* Why the settings or the schema cannot be used, as one line that stays valid, or NULL. */
const char *usagelog_problem(void);

#ifdef __cplusplus
}
#endif

#endif
