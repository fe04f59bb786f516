/* An exchange is one connection, together with the request on it that is being served. */
#pragma once

#include "fastcgi/allowlist.h"
#include "fastcgi/fastcgi.h"
#include "fastcgi/request.h"
#include "limits/limits.h"
#include "service/answer.h"
#include "service/jobs.h"
#include "service/refused_events.h"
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

/* The result of a stage's work. The table in pool/stages.c says which stage each leads to. */
enum step {
    STEP_ANSWER,   /* there is something to tell the peer */
    STEP_ASKED,    /* it has asked the limits, and awaits their decision */
    STEP_JOB,      /* it has started a job, and awaits its end */
    STEP_BATCH,    /* the batch needs its log found, for the first time or again */
    STEP_NEW_LOG,  /* the batch has no log, and the limits may allow a new one */
    STEP_ADMITTED, /* the batch's log is open, and the limits have admitted it */
    STEP_BUSY,     /* someone else has a lock or a lease */
    STEP_MOVED,    /* someone else has replaced or removed the log */
    STEP_QUEUED,   /* it must wait for the pool to finish other requests */
    STEP_PARTIAL,  /* more is to be received or sent */
    STEP_DONE,     /* all has been received or sent */
    STEP_HANG_UP,  /* the connection is of no more use */
    STEP_KINDS,
};

/* What the stages of the ingest route know of a batch. */
struct batch_progress {
    /*
     * A hosted batch goes to its visitor's own log, which a cookie names, and is subject to the
     * limits. Any other goes to the one local log, and has no `identity`.
     */
    bool is_hosted;

    struct text lines;
    struct refused_kind_list skipped; /* the events that are not among the lines */
    uint64_t key;                     /* see ingest/batch_key.h; 0 if it has no batch_id */

    bool is_identified;       /* it is valid, and we know which log it is for */
    struct identity identity; /* whose `set_cookie` is empty, since the cookie is kept below */
    struct text set_cookie;
    /* After either of these two, the answer needs a new cookie in place of `set_cookie`. */
    bool replaces_erased_id;
    bool days_moved;

    bool has_used_rate; /* it has been counted against its log's batches per minute */
    bool is_over_rate;  /* that limit has refused it, but it is still accepted if it is a repeat */
    bool is_repeat;
    int first_day; /* for a repeat, the day on which its first copy was written */
    bool made_log;
    bool made_list; /* it made the file that store/batch_list.h describes */
    /* Its write failed and could not be undone. The connection is then closed with no answer. */
    bool is_in_doubt;

    /* The rest is used only by a batch that leads a sync; see ingest/append.h. */
    off_t unsynced_from; /* the log's size before this batch */
    bool syncs_list;     /* one of the sync's batches has a batch_id */
    bool sync_has_started;
    LIST_ENTRY(exchange) sync_link;
};

struct route;

struct exchange {
    struct fastcgi connection;
    enum peer_kind peer_kind;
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

    /* While its job runs, the job's thread may use the exchange, and the event loop must not. */
    struct job job;
    int job_error; /* an errno value, or for a job on a log one of the codes of store/log.h */
    uint64_t counted_logs;
    struct survey survey;
    uint64_t max_age_seconds;     /* for the survey */
    struct exchange *next_on_job; /* another exchange that waits for the same job */

    /* STAGE_END frees these four, whatever the route. */
    void *storage;
    struct log log;
    struct root job_root; /* the job's own copy, since the worker may reopen the root at any time */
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
