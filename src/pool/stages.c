#include "pool/stages.h"

#include <assert.h>
#include <stdlib.h>

#include "ingest/admit.h"
#include "ingest/append.h"
#include "pool/routes.h"
#include "service/volume.h"

typedef enum step stage_work(struct service *service, struct exchange *exchange);

static stage_work receive, begin_route, resume_route, note_check, write_piece, send_rest,
    end_request;

struct move {
    enum { MOVE_IMPOSSIBLE, MOVE_AT_ONCE, MOVE_AFTER_PAUSE } when;
    enum stage to;
};

/* clang-format off */
#define GO(stage) {MOVE_AT_ONCE, STAGE_##stage}
#define RETRY(stage) {MOVE_AFTER_PAUSE, STAGE_##stage}

/*
 * Each stage: what it waits for, the work that it then does, and where each result leads. A RETRY
 * that has gone on for too long leads to ANSWER instead; has_waited_too_long says when.
 */
static const struct stage_rule {
    enum wait wait;
    stage_work *work;
    struct move moves[STEP_KINDS];
} rules[] = {
    /* Read a whole request. */
    [STAGE_RECEIVE] = {WAIT_READABLE, receive, {
        [STEP_PARTIAL] = GO(RECEIVE), [STEP_DONE] = GO(ROUTE), [STEP_HANG_UP] = GO(CLOSED)}},

    /* Do what its row in routes.c says. The ingest route parses the batch and finds its ID. */
    [STAGE_ROUTE] = {WAIT_NOTHING, begin_route, {
        [STEP_BATCH] = GO(FIND), [STEP_JOB] = GO(WORK), [STEP_ASKED] = GO(CHECK),
        [STEP_BUSY] = RETRY(ROUTE), [STEP_QUEUED] = RETRY(ROUTE), [STEP_ANSWER] = GO(ANSWER)}},

    /* Go on with a route after its job, or after it has had Redis checked. */
    [STAGE_WORK] = {WAIT_JOB, resume_route, {
        [STEP_JOB] = GO(WORK), [STEP_ASKED] = GO(CHECK), [STEP_ANSWER] = GO(ANSWER)}},
    [STAGE_CHECK] = {WAIT_LIMITS, note_check, {
        [STEP_ANSWER] = GO(ANSWER)}},

    /* Open the batch's log, and ask the limits about the batch, or about a new log. */
    [STAGE_FIND] = {WAIT_NOTHING, admit_find_log, {
        [STEP_ASKED] = GO(VERDICT), [STEP_ADMITTED] = GO(APPEND),
        [STEP_BUSY] = RETRY(FIND), [STEP_MOVED] = RETRY(FIND), [STEP_QUEUED] = RETRY(FIND),
        [STEP_ANSWER] = GO(ANSWER)}},
    [STAGE_VERDICT] = {WAIT_LIMITS, admit_follow_verdict, {
        [STEP_ADMITTED] = GO(APPEND), [STEP_NEW_LOG] = GO(CLAIM), [STEP_BATCH] = GO(FIND),
        [STEP_QUEUED] = RETRY(VERDICT), [STEP_ANSWER] = GO(ANSWER)}},

    /* Take the creation lock and claim a slot of the quota; count the logs if Redis asks for it. */
    [STAGE_CLAIM] = {WAIT_NOTHING, admit_claim_slot, {
        [STEP_ASKED] = GO(SLOT), [STEP_JOB] = GO(COUNT), [STEP_BATCH] = GO(FIND),
        [STEP_BUSY] = RETRY(CLAIM), [STEP_QUEUED] = RETRY(CLAIM), [STEP_ANSWER] = GO(ANSWER)}},
    [STAGE_SLOT] = {WAIT_LIMITS, admit_make_log, {
        [STEP_ADMITTED] = GO(APPEND), [STEP_JOB] = GO(COUNT),
        [STEP_MOVED] = RETRY(FIND), [STEP_ANSWER] = GO(ANSWER)}},
    [STAGE_COUNT] = {WAIT_JOB, admit_claim_with_count, {
        [STEP_ASKED] = GO(SLOT), [STEP_ANSWER] = GO(ANSWER)}},

    /* Lock the log and write the batch. With USAGE_FSYNC it stays locked until it is synced. */
    [STAGE_APPEND] = {WAIT_NOTHING, append_batch, {
        [STEP_JOB] = GO(SYNC), [STEP_MOVED] = RETRY(FIND),
        [STEP_BUSY] = RETRY(APPEND), [STEP_QUEUED] = RETRY(FIND), [STEP_ANSWER] = GO(ANSWER)}},
    [STAGE_SYNC] = {WAIT_JOB, append_follow_sync, {
        [STEP_ANSWER] = GO(ANSWER)}},

    /*
     * Send the answer. Those of a turn go together, so that nginx wakes once for them all. A long
     * one goes a piece at a turn, as fast as the peer takes it.
     */
    [STAGE_ANSWER] = {WAIT_TURN_END, write_piece, {
        [STEP_PARTIAL] = GO(SEND), [STEP_DONE] = GO(END)}},
    [STAGE_SEND] = {WAIT_WRITABLE, send_rest, {
        [STEP_PARTIAL] = GO(SEND), [STEP_ANSWER] = GO(ANSWER), [STEP_DONE] = GO(END)}},

    /* Free what the request held. */
    [STAGE_END] = {WAIT_NOTHING, end_request, {
        [STEP_DONE] = GO(RECEIVE), [STEP_HANG_UP] = GO(CLOSED)}},
    [STAGE_CLOSED] = {.wait = WAIT_FOREVER},
};
/* clang-format on */

static void begin_request(const struct service *service, struct exchange *exchange)
{
    const struct fastcgi *connection = &exchange->connection;

    request_read(&exchange->request, connection->parameters,
                 (struct text){connection->body, connection->body_length});
    exchange->route = routes_find(service->routes, &exchange->request, service->settings);
    exchange->started_us = service->now_us;
    exchange->busy_since_us = 0;
    exchange->answer = ANSWER_NONE;
    exchange->batch = (struct batch_progress){0};
    exchange->pieces_written = 0;
    exchange->next_on_job = NULL;
}

static enum step receive(struct service *service, struct exchange *exchange)
{
    enum fastcgi_progress progress = fastcgi_receive(&exchange->connection, service->scratch,
                                                     BATCH_MAX_BYTES, service->now_us / 1000);

    if (progress == FASTCGI_WAITING)
        return STEP_PARTIAL;
    if (progress == FASTCGI_REQUEST) {
        begin_request(service, exchange);
        if (allowlist_permits(exchange->peer_kind, exchange->request.path))
            return STEP_DONE;
    }
    stats_add(service->stats, COUNTER_DROPPED_CONNECTIONS,
              progress == FASTCGI_BROKEN || progress == FASTCGI_REQUEST);
    fastcgi_close(&exchange->connection);
    return STEP_HANG_UP;
}

static enum step begin_route(struct service *service, struct exchange *exchange)
{
    return exchange->route->begin ? exchange->route->begin(service, exchange) : STEP_ANSWER;
}

static enum step resume_route(struct service *service, struct exchange *exchange)
{
    return exchange->route->resume(service, exchange);
}

static enum step note_check(struct service *service, struct exchange *exchange)
{
    (void)service;
    if (exchange->admission.decision.verdict == VERDICT_NO_REDIS)
        exchange->answer = ANSWER_NO_REDIS;
    return STEP_ANSWER;
}

static enum step write_piece(struct service *service, struct exchange *exchange)
{
    char storage[FASTCGI_MAX_PIECE_BYTES];
    struct buffer text = BUFFER_OVER(storage);
    struct fastcgi *connection = &exchange->connection;
    enum piece piece = exchange->route->write(service, exchange, &text);

    exchange->pieces_written++;
    if (piece == PIECE_FAILED || exchange->batch.is_in_doubt) {
        connection->finished = true; /* without an end record, so that nginx reports a failure */
        return STEP_DONE;
    }
    connection->closes_after_answer = service->closes_connections;
    fastcgi_send(connection, buffer_text(&text), piece == PIECE_LAST);
    return fastcgi_is_answering(connection) ? STEP_PARTIAL : STEP_DONE;
}

static enum step send_rest(struct service *service, struct exchange *exchange)
{
    (void)service;
    if (!fastcgi_flush(&exchange->connection))
        return STEP_PARTIAL;
    return fastcgi_is_answering(&exchange->connection) ? STEP_ANSWER : STEP_DONE;
}

static enum step end_request(struct service *service, struct exchange *exchange)
{
    free(exchange->storage);
    exchange->storage = NULL;
    log_close(&exchange->log);
    root_close(&exchange->job_root);
    descriptors_give_back(&service->descriptors, &exchange->descriptors);
    if (!exchange->connection.finished)
        return STEP_DONE;
    fastcgi_close(&exchange->connection);
    return STEP_HANG_UP;
}

/*
 * Whether a request has been retried for too long. Another process may keep a lock for ever, so
 * that wait ends after a second. The pool's own queue always moves, so a request may wait longer
 * for it.
 */
static bool has_waited_too_long(struct exchange *exchange, enum step step, int64_t now_us)
{
    if (step == STEP_QUEUED)
        exchange->busy_since_us = 0;
    else if (exchange->busy_since_us == 0)
        exchange->busy_since_us = now_us;
    else if (now_us - exchange->busy_since_us >= (int64_t)LOG_LOCK_TIMEOUT_MS * 1000)
        return true;
    return now_us - exchange->started_us >= (int64_t)STAGES_QUEUE_MS * 1000;
}

enum wait stages_run(struct service *service, struct exchange *exchange)
{
    for (;;) {
        enum step step = rules[exchange->stage].work(service, exchange);
        struct move move = rules[exchange->stage].moves[step];

        assert(move.when != MOVE_IMPOSSIBLE);
        if (move.when == MOVE_AFTER_PAUSE && has_waited_too_long(exchange, step, service->now_us)) {
            exchange->answer = step == STEP_QUEUED ? ANSWER_OVERLOADED : ANSWER_LOCK_TAKEN;
            if (exchange->batch.is_identified)
                volume_note_delay(service, exchange);
            move = (struct move)GO(ANSWER);
        }
        if (step == STEP_ASKED || step == STEP_JOB)
            exchange->busy_since_us = 0;
        exchange->stage = move.to;
        exchange->stage_since_us = service->now_us;
        if (move.when == MOVE_AFTER_PAUSE)
            return WAIT_MOMENT;
        if (rules[move.to].wait != WAIT_NOTHING)
            return rules[move.to].wait;
    }
}

void stages_open(const struct service *service, struct exchange *exchange, int fd)
{
    *exchange = (struct exchange){
        .stage = STAGE_RECEIVE,
        .stage_since_us = service->now_us,
        .log.fd = -1,
        .job_root.fd = -1,
    };
    fastcgi_open(&exchange->connection, fd);
}

bool stages_is_idle(const struct exchange *exchange)
{
    return exchange->stage == STAGE_RECEIVE && !exchange->connection.spool;
}

bool stages_has_stalled(const struct exchange *exchange, int64_t now_us)
{
    const struct fastcgi *connection = &exchange->connection;

    if (exchange->stage == STAGE_SEND)
        return (now_us - exchange->stage_since_us) / 1000 >= STAGES_SLOW_READER_MS;
    return connection->spool && now_us / 1000 - connection->spooled_since_ms >= STAGES_STALL_MS;
}

bool stages_is_stuck(const struct exchange *exchange, int64_t now_us)
{
    return rules[exchange->stage].wait == WAIT_JOB &&
           (now_us - exchange->stage_since_us) / 1000 >= STAGES_QUEUE_MS;
}

void stages_give_up(struct exchange *exchange)
{
    exchange->answer = ANSWER_OVERLOADED;
    exchange->stage = STAGE_ANSWER;
}

void stages_close(struct service *service, struct exchange *exchange)
{
    assert(exchange->stage == STAGE_RECEIVE || exchange->stage == STAGE_SEND);
    exchange->connection.finished = true;
    end_request(service, exchange);
    exchange->stage = STAGE_CLOSED;
}
