/* One request on its way through the stages of the route. */
#pragma once

#include "limits/limits.h"
#include "server/answer.h"
#include "server/fastcgi.h"
#include "server/request.h"
#include "session/identity.h"
#include "store/log.h"

/* An exchange that has to wait stays in its stage, and is tried again with the next group. */
enum stage {
    STAGE_IDLE, /* answered, or nothing has arrived */
    STAGE_PARSE,
    STAGE_ADMIT,
    STAGE_CREATE,
    STAGE_APPEND,
    STAGE_ANSWER,
};

struct exchange {
    struct fastcgi connection;
    enum stage stage;
    int64_t started_us;
    struct request request;

    char *storage; /* owns the next two */
    struct text lines;
    struct text set_cookie;

    struct identity identity; /* less its set_cookie */
    bool days_moved;
    struct log log;
    struct admission admission;
    bool has_paid; /* the batch has used its log's rate */
    bool made_log;

    enum answer answer;
};

static inline void exchange_conclude(struct exchange *exchange, enum answer answer)
{
    exchange->answer = answer;
    exchange->stage = STAGE_ANSWER;
}
