/*
 * Looks at FastCGI records before libfcgi does. libfcgi blocks on a request that is not all there,
 * and aborts on an absurd parameter length, so it is only ever given a whole, sound request.
 */
#pragma once

#include "base/buffer.h"

enum {
    FRAME_MAX_PARAMETER_BYTES = 64 * 1024, /* twice the headers that nginx takes by default */
    FRAME_MAX_BYTES = 256 * 1024,
};

enum frame_state {
    FRAME_PARTIAL,
    FRAME_COMPLETE,
    FRAME_MANAGEMENT, /* the record at `length` is about the connection, not a request */
    FRAME_BROKEN,
};

struct frame {
    enum frame_state state;
    size_t length;      /* of the whole records so far */
    size_t body_length; /* in those records */
    /* The end of the record that takes the body past its limit, or else `length`. */
    size_t excess_offset;
};

struct frame frame_scan(struct text bytes, size_t body_limit);

struct frame_record {
    unsigned version, type, request_id;
    struct text content;
    size_t padding;
};

/* Takes the first record off `rest`. Returns false if that record is not all there. */
MUST_CHECK bool frame_take_record(struct text *rest, struct frame_record *record);

/* Padded to a multiple of 8 bytes, as FastCGI recommends. */
void frame_add_record(struct buffer *records, unsigned type, unsigned request_id,
                      struct text content);

/* Adds the reply to a management record. libfcgi would claim to take only one connection. */
void frame_answer_management(const struct frame_record *record, unsigned max_connections,
                             struct buffer *reply);
