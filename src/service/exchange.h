/* One connection, and the request on it that is going through pool/stages.c. */
#pragma once

#include "fastcgi/allowlist.h"
#include "fastcgi/fastcgi.h"
#include "fastcgi/request.h"
#include "limits/limits.h"
#include "service/answer.h"
#include "service/jobs.h"
#include "session/identity.h"
#include "store/log.h"
#include "store/survey.h"

/* The table in stages.c says what each does. Their order means nothing. */
enum stage {
    STAGE_RECEIVE,
    STAGE_ROUTE,
    STAGE_WORK,
    STAGE_CHECK,
    STAGE_FIND,
    STAGE_VERDICT,
    STAGE_CLAIM,
    STAGE_SLOT,
    STAGE_COUNT,
    STAGE_APPEND,
    STAGE_SYNC,
    STAGE_ANSWER,
    STAGE_SEND,
    STAGE_END,
    STAGE_CLOSED,
};

/* What came of a stage's work. Only the table in stages.c turns that into the next stage. */
enum step {
    STEP_ANSWER,   /* there is something to tell the peer */
    STEP_ASKED,    /* the limits have a question of ours */
    STEP_JOB,      /* a thread has work of ours */
    STEP_BATCH,    /* the batch needs its log found, for the first time or again */
    STEP_NEW_LOG,  /* it has none, and may be allowed one */
    STEP_ADMITTED, /* its log is open, and it may go in */
    STEP_BUSY,     /* someone else has a lock or a lease */
    STEP_MOVED,    /* someone else has replaced or removed the log */
    STEP_QUEUED,   /* work of the pool's own is ahead of ours */
    STEP_PARTIAL,  /* more is to be received or sent */
    STEP_DONE,     /* all has been */
    STEP_HANG_UP,  /* the connection is of no more use */
    STEP_KINDS,
};

/* What the stages from FIND to SYNC know of a batch. */
struct batch_progress {
    struct text lines;
    uint64_t key;  /* ingest/batch_key.h; 0 if it has no ID */
    int first_day; /* if it is a repeat, the day on which it was written */
    struct text set_cookie;
    struct identity identity; /* less its set_cookie */
    bool is_identified;
    bool days_moved;
    bool has_paid;     /* it has used its log's rate */
    bool is_over_rate; /* it has been refused, unless it turns out to be a repeat */
    bool is_repeat;
    bool made_log;
    bool made_list;   /* of its log's batches with an ID */
    bool is_in_doubt; /* it failed and could not be taken back, so no answer would be true */

    /* If it leads a sync: where the log ended before, and the next sync of this worker. */
    off_t unsynced_from;
    bool syncs_list; /* one of the batches has an ID */
    bool sync_has_started;
    LIST_ENTRY(exchange) sync_link;
};

struct route;

struct exchange {
    struct fastcgi connection;
    enum standing standing;
    enum stage stage;
    int64_t stage_since_us;

    /* The rest is about one request, and is set up by STAGE_RECEIVE. */
    struct request request;
    const struct route *route;
    int64_t started_us;
    int64_t busy_since_us; /* 0 unless it is waiting for someone else's lock */
    enum answer answer;
    struct admission admission;
    struct batch_progress batch;
    uint64_t pieces_written; /* of the answer */

    /* Until its job is back, the thread may use the exchange, and the loop must not. */
    struct job job;
    int job_error;
    uint64_t counted_logs;
    struct survey survey;
    uint64_t max_age_seconds;     /* for the survey */
    struct exchange *next_on_job; /* another that waits for the same job, and is woken next */

    /* STAGE_END frees these four, whatever the route. */
    void *storage;
    struct log log;
    struct root job_root; /* a thread's own, since the worker may reopen the root at any time */
    size_t descriptors;   /* taken from service/descriptors.h */
};

static inline enum step exchange_conclude(struct exchange *exchange, enum answer answer)
{
    exchange->answer = answer;
    return STEP_ANSWER;
}

static inline struct exchange *exchange_of(struct admission *admission)
{
    return (struct exchange *)(void *)((char *)admission - offsetof(struct exchange, admission));
}
