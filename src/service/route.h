/* What the pool needs to know of a path in order to serve it. */
#pragma once

#include "service/exchange.h"
#include "service/service.h"

enum piece {
    PIECE_LAST,
    PIECE_MORE,   /* `write` is called again once the peer has taken this one */
    PIECE_FAILED, /* the answer cannot be finished, so the connection is cut */
};

/*
 * None of a route's functions may block. A request keeps its state between them in the exchange.
 * However the request ends, the exchange's `storage`, `log` and `job_root` are then freed.
 */
struct route {
    const char *path;    /* after BASE_PATH. NULL ends a table */
    const char *methods; /* as in an Allow header. With NULL the route sees every method */

    /*
     * Optional. Returns one of STAGE_ROUTE's steps. After STEP_BUSY or STEP_QUEUED it is called
     * again, and if that goes on for too long `write` finds the reason in `exchange->answer`.
     */
    enum step (*begin)(struct service *service, struct exchange *exchange);

    /* Called after each STEP_JOB, once the job is done. Returns one of STAGE_WORK's steps. */
    enum step (*resume)(struct service *service, struct exchange *exchange);

    /* Adds the next piece of the CGI response. `exchange->pieces_written` is 0 for the first. */
    enum piece (*write)(struct service *service, struct exchange *exchange, struct buffer *piece);

    bool is_hosted_only; /* a local pool has no such path */
};
