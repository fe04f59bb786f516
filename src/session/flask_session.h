/*
 * The JSON inside Flask's cookie. It also holds a visitor's uploads, so it is edited in place and
 * never written out afresh: every other key keeps its bytes.
 */
#pragma once

#include "base/buffer.h"
#include "store/log_id.h"

struct flask_session {
    bool permanent;
    bool has_id;
    struct log_id id;
    bool is_empty;
    /*
     * The value of the ID's key, valid or not. Without that key, the empty text before the closing
     * brace.
     */
    struct text id_slot;
};

/* False unless `json` is an object. The session points into it. */
MUST_CHECK bool flask_session_read(struct flask_session *session, struct text json);

/* Puts `id` into `json`, which the session was read from. False if there is no room. */
MUST_CHECK bool flask_session_set_id(const struct flask_session *session, struct buffer *json,
                                     const struct log_id *id);
