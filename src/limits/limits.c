#include "limits/limits.h"

#include <sodium.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "limits/address_hash.h"

enum {
    /*
     * A call costs Redis as much as several admissions do, so while one is in flight the next is
     * gathered. This bounds that wait when Redis is far away.
     */
    GATHER_MS = 2,
    /*
     * A newcomer's calls, of which there are up to three, share one SCRIPT_TIMEOUT_MS. But each
     * claim is waited for at least this long, even if that time is used up. The total is still
     * under 250 ms.
     */
    SHORTEST_WAIT_MS = 22,
};

struct call {
    struct script_call script; /* first, so that it leads back to its call */
    int64_t asked_at_ms;
    struct admission_queue admissions;
    char reply[PROTOCOL_MAX_GROUP * PROTOCOL_ANSWER_BYTES];
    struct protocol_call words;
};

bool limits_init(struct limits *limits, struct redis_options options)
{
    options.script = protocol_script();
    *limits = (struct limits){.redis = redis_new(&options)};
    STAILQ_INIT(&limits->gathered);
    STAILQ_INIT(&limits->decided);
    return limits->redis != NULL;
}

void limits_configure(struct limits *limits, const struct settings *settings,
                      const struct keys *keys, const struct redis_url *url, int64_t now_ms)
{
    limits->values = (struct limit_values){
        .batches = settings->max_batches_per_minute,
        .new_logs = settings->max_new_logs_per_minute,
        .new_logs_per_address = settings->max_new_logs_per_address,
        .logs = settings->max_logs,
    };
    keys_derive(keys, 0, "usagelog address 1", limits->address_key);
    redis_configure(limits->redis, url, settings->redis_prefix);
    /* What was refused under another limit, or by another Redis, may be admitted now. */
    free(limits->refusals);
    limits->refusals = NULL;
    limits->reloaded_at_ms = now_ms;
}

/*
 * An ID is 128 random bits, so its hash needs no key. A log's rate thus survives a change of key.
 */
void limits_begin(struct admission *admission, const struct log_id *id)
{
    *admission = (struct admission){0};
    crypto_generichash(admission->question.log.bytes, PROTOCOL_HASH_BYTES,
                       (const unsigned char *)id->hex, LOG_ID_LENGTH, NULL, 0);
}

void limits_set_address(const struct limits *limits, struct admission *admission,
                        struct text address)
{
    if (limits->values.new_logs_per_address > 0)
        address_hash_set(&admission->question, address, limits->address_key);
}

bool limits_still_refuse(const struct limits *limits, struct admission *admission, int64_t now_ms)
{
    int64_t wait_ms =
        limits->refusals ? refusals_wait_ms(limits->refusals, &admission->question.log, now_ms) : 0;

    if (wait_ms > 0)
        admission->decision = (struct decision){VERDICT_RATE_LIMITED, wait_ms};
    return wait_ms > 0;
}

/* Ignores a refusal if Redis was asked before the last reload, since the limit may have changed. */
static void remember_refusal(struct limits *limits, const struct admission *admission,
                             int64_t asked_at_ms, int64_t now_ms)
{
    if (asked_at_ms <= limits->reloaded_at_ms)
        return;
    if (!limits->refusals)
        limits->refusals = calloc(1, sizeof *limits->refusals);
    if (limits->refusals)
        refusals_add(limits->refusals, &admission->question.log, admission->decision.wait_ms,
                     asked_at_ms, now_ms);
}

static struct decision decide_alone(struct limits *limits, const struct question *question,
                                    int64_t now_ms)
{
    if (question->kind != ADMIT_BATCH)
        return (struct decision){.verdict = VERDICT_NO_REDIS};
    int64_t seconds =
        fallback_use(&limits->fallback, question->log.number, limits->values.batches, now_ms);
    return (struct decision){seconds > 0 ? VERDICT_RATE_LIMITED : VERDICT_ADMITTED, seconds * 1000};
}

static bool is_claim(enum admission_kind kind)
{
    return kind == ADMIT_CREATE || kind == ADMIT_RECREATE;
}

/* A claim that got no answer may have run all the same, and left Redis with another token. */
static void learn_of_quota(struct limits *limits, struct admission *admission)
{
    enum verdict verdict = admission->decision.verdict;

    if (is_claim(admission->question.kind)) {
        limits->needs_count = verdict == VERDICT_NO_REDIS;
        limits->refused_claims += verdict == VERDICT_QUOTA_FULL ||
                                  verdict == VERDICT_CREATION_LIMITED ||
                                  verdict == VERDICT_NO_REDIS;
    }
    limits->needs_count |= verdict == VERDICT_NEEDS_COUNT;
    admission->refused_claims = limits->refused_claims;
}

bool limits_claim_refused_since(const struct limits *limits, const struct admission *admission)
{
    return admission->refused_claims != limits->refused_claims;
}

/* Empties `admissions`. The reply is empty if Redis gave none. */
static void decide(struct limits *limits, struct admission_queue *admissions, struct text reply,
                   int64_t asked_at_ms)
{
    int64_t now_ms = clock_now_ms();
    int64_t waited_ms = now_ms - asked_at_ms;
    struct admission *admission;
    size_t index = 0;

    STAILQ_FOREACH(admission, admissions, link) {
        admission->decision = protocol_read(reply, index++);
        if (admission->question.kind != ADMIT_BATCH)
            learn_of_quota(limits, admission);
        if (admission->decision.verdict == VERDICT_NO_REDIS)
            admission->decision = decide_alone(limits, &admission->question, now_ms);
        else if (admission->decision.verdict == VERDICT_RATE_LIMITED &&
                 admission->question.kind == ADMIT_BATCH)
            remember_refusal(limits, admission, asked_at_ms, now_ms);
        /* A wait beyond the timeout means that this process was held up, so it is not counted. */
        if (waited_ms <= SCRIPT_TIMEOUT_MS)
            admission->waited_ms += waited_ms;
    }
    STAILQ_CONCAT(&limits->decided, admissions);
}

/*
 * Moves up to PROTOCOL_MAX_GROUP admissions into a call. If no call can be made, it decides them
 * without Redis and returns NULL.
 */
static struct call *submit(struct limits *limits, struct admission_queue *admissions,
                           int64_t now_ms)
{
    const struct question *questions[PROTOCOL_MAX_GROUP];
    const struct admission *admission;
    size_t count = 0;
    struct call *call = malloc(sizeof *call);

    STAILQ_FOREACH(admission, admissions, link)
        questions[count++] = &admission->question;
    if (call)
        call->script = (struct script_call){
            .words = protocol_write(&call->words, &limits->values, questions, count),
            .reply = BUFFER_OVER(call->reply),
        };
    if (!call || !redis_submit(limits->redis, &call->script)) {
        free(call);
        decide(limits, admissions, TEXT(""), now_ms);
        return NULL;
    }
    call->asked_at_ms = now_ms;
    STAILQ_INIT(&call->admissions);
    STAILQ_CONCAT(&call->admissions, admissions);
    limits->calls_in_flight++;
    return call;
}

static void submit_gathered(struct limits *limits, int64_t now_ms)
{
    submit(limits, &limits->gathered, now_ms);
    limits->gathered_count = 0;
}

void limits_ask(struct limits *limits, struct admission *admission, enum admission_kind kind,
                int64_t now_ms)
{
    admission->question.kind = kind;
    if (is_claim(kind)) {
        struct admission_queue alone = STAILQ_HEAD_INITIALIZER(alone);
        STAILQ_INSERT_TAIL(&alone, admission, link);
        limits->claim = submit(limits, &alone, now_ms);
        limits->claim_due_ms = INT64_MAX;
        return;
    }
    STAILQ_INSERT_TAIL(&limits->gathered, admission, link);
    if (limits->gathered_count++ == 0)
        limits->gathered_since_ms = now_ms;
    if (limits->gathered_count == PROTOCOL_MAX_GROUP)
        submit_gathered(limits, now_ms);
}

static int64_t gathered_due_ms(const struct limits *limits)
{
    if (limits->gathered_count == 0)
        return INT64_MAX;
    return limits->calls_in_flight > 0 ? limits->gathered_since_ms + GATHER_MS : 0;
}

void limits_send(struct limits *limits, int64_t now_ms)
{
    if (now_ms >= gathered_due_ms(limits))
        submit_gathered(limits, now_ms);
    redis_send(limits->redis);
    if (limits->claim && limits->claim_due_ms == INT64_MAX) {
        int64_t left_ms = SCRIPT_TIMEOUT_MS - STAILQ_FIRST(&limits->claim->admissions)->waited_ms;
        limits->claim_due_ms = clock_now_ms() + MAX(left_ms, SHORTEST_WAIT_MS);
    }
    fallback_expire(&limits->fallback, now_ms);
}

void limits_receive(struct limits *limits, bool is_ready)
{
    /* Known before the socket is read, so that a reply that came in time is seen. */
    bool claim_is_late = limits->claim && clock_now_ms() >= limits->claim_due_ms;

    redis_receive(limits->redis, is_ready || claim_is_late);
    for (struct script_call *script; (script = redis_take(limits->redis));) {
        struct call *call = (struct call *)script;
        decide(limits, &call->admissions, script->fault ? TEXT("") : buffer_text(&script->reply),
               call->asked_at_ms);
        limits->calls_in_flight--;
        if (call == limits->claim)
            limits->claim = NULL;
        free(call);
    }
    /*
     * The newcomer is refused, but its call goes on. Redis counts as away only if the call itself
     * then reaches its timeout.
     */
    if (claim_is_late && limits->claim) {
        decide(limits, &limits->claim->admissions, TEXT(""), limits->claim->asked_at_ms);
        limits->claim = NULL;
    }
}

struct admission *limits_take(struct limits *limits)
{
    struct admission *admission = STAILQ_FIRST(&limits->decided);

    if (admission)
        STAILQ_REMOVE_HEAD(&limits->decided, link);
    return admission;
}

int64_t limits_deadline_ms(const struct limits *limits)
{
    int64_t link_due_ms = redis_deadline_ms(limits->redis);
    int64_t call_due_ms = gathered_due_ms(limits);

    if (limits->claim)
        call_due_ms = MIN(call_due_ms, limits->claim_due_ms);
    return STAILQ_EMPTY(&limits->decided) ? MIN(link_due_ms, call_due_ms) : 0;
}
