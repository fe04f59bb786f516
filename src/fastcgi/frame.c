#include "fastcgi/frame.h"

#include <fastcgi.h>
#include <stdio.h>

enum { VALUES_MAX_BYTES = 128 };

/* Parameters are a stream of name length, value length, name, value, which may span records. */
struct parameter_reader {
    size_t total;
    size_t to_skip;
    size_t pair_length;
    uint32_t length;
    unsigned length_bytes_left;
    bool has_name_length;
};

bool frame_take_record(struct text *rest, struct frame_record *record)
{
    if (rest->length < FCGI_HEADER_LEN)
        return false;
    const FCGI_Header *header = (const FCGI_Header *)rest->data;
    size_t length = (size_t)header->contentLengthB1 << 8 | header->contentLengthB0;
    if (rest->length < FCGI_HEADER_LEN + length + header->paddingLength)
        return false;
    *record = (struct frame_record){
        .version = header->version,
        .type = header->type,
        .request_id = (unsigned)header->requestIdB1 << 8 | header->requestIdB0,
        .content = {rest->data + FCGI_HEADER_LEN, length},
        .padding = header->paddingLength,
    };
    *rest = text_after(*rest, FCGI_HEADER_LEN + length + header->paddingLength);
    return true;
}

/* A length is one byte, or four if its top bit is set. */
static bool read_length_byte(struct parameter_reader *reader, unsigned char byte)
{
    if (reader->length_bytes_left > 0) {
        reader->length = reader->length << 8 | byte;
        reader->length_bytes_left--;
    } else {
        reader->length = byte & 0x7fU;
        reader->length_bytes_left = byte & 0x80 ? 3 : 0;
    }
    if (reader->length_bytes_left > 0)
        return true;
    reader->pair_length += reader->length;
    reader->has_name_length = !reader->has_name_length;
    if (!reader->has_name_length) {
        reader->to_skip = reader->pair_length;
        reader->pair_length = 0;
    }
    return reader->length <= FRAME_MAX_PARAMETER_BYTES;
}

static bool read_parameters(struct parameter_reader *reader, struct text content)
{
    if (content.length == 0)
        return reader->to_skip == 0 && reader->length_bytes_left == 0 && !reader->has_name_length;
    reader->total += content.length;
    while (content.length > 0) {
        size_t skipped = reader->to_skip < content.length ? reader->to_skip : content.length;
        reader->to_skip -= skipped;
        if (skipped == 0 && !read_length_byte(reader, (unsigned char)content.data[0]))
            return false;
        content = text_after(content, skipped > 0 ? skipped : 1);
    }
    return reader->total <= FRAME_MAX_PARAMETER_BYTES;
}

static bool begins_responder(struct text content)
{
    const FCGI_BeginRequestBody *body = (const FCGI_BeginRequestBody *)content.data;

    return content.length == sizeof *body && body->roleB1 == 0 && body->roleB0 == FCGI_RESPONDER;
}

static bool is_sound(const struct frame_record *record, struct parameter_reader *parameters)
{
    if (record->version != FCGI_VERSION_1 || record->request_id == FCGI_NULL_REQUEST_ID)
        return false;
    /* No server pads these, and libfcgi would take their padding for the next record. */
    if (record->padding > 0 && (record->type == FCGI_BEGIN_REQUEST || record->content.length == 0))
        return false;
    if (record->type == FCGI_BEGIN_REQUEST)
        return begins_responder(record->content);
    return record->type == FCGI_STDIN || read_parameters(parameters, record->content);
}

/* A request is one BEGIN_REQUEST, then PARAMS and then STDIN, each ended by an empty record. */
struct frame frame_scan(struct text bytes, size_t body_limit)
{
    struct frame frame = {.state = FRAME_PARTIAL};
    struct parameter_reader parameters = {0};
    struct frame_record record;
    unsigned expected = FCGI_BEGIN_REQUEST;
    unsigned request_id = 0;

    for (struct text rest = bytes;
         frame.state == FRAME_PARTIAL && frame_take_record(&rest, &record);) {
        if (record.version == FCGI_VERSION_1 && record.request_id == FCGI_NULL_REQUEST_ID &&
            record.type > FCGI_DATA) {
            frame.state = FRAME_MANAGEMENT;
            break;
        }
        request_id = request_id ? request_id : record.request_id;
        if (record.type != expected || record.request_id != request_id ||
            !is_sound(&record, &parameters))
            return (struct frame){.state = FRAME_BROKEN};
        frame.length = bytes.length - rest.length;
        if (frame.body_length <= body_limit)
            frame.excess_offset = frame.length;
        if (expected == FCGI_STDIN)
            frame.body_length += record.content.length;
        if (expected == FCGI_BEGIN_REQUEST)
            expected = FCGI_PARAMS;
        else if (record.content.length == 0 && expected == FCGI_PARAMS)
            expected = FCGI_STDIN;
        else if (record.content.length == 0)
            frame.state = FRAME_COMPLETE;
    }
    if (frame.state == FRAME_PARTIAL && bytes.length >= FCGI_HEADER_LEN + frame.length &&
        bytes.data[frame.length] != FCGI_VERSION_1)
        frame.state = FRAME_BROKEN;
    return frame;
}

void frame_add_record(struct buffer *records, unsigned type, unsigned request_id,
                      struct text content)
{
    static const char padding[FCGI_HEADER_LEN];
    FCGI_Header header = {
        .version = FCGI_VERSION_1,
        .type = (unsigned char)type,
        .requestIdB1 = (unsigned char)(request_id >> 8),
        .requestIdB0 = (unsigned char)request_id,
        .contentLengthB1 = (unsigned char)(content.length >> 8),
        .contentLengthB0 = (unsigned char)content.length,
        .paddingLength = (unsigned char)(-content.length % sizeof padding),
    };

    buffer_add(records, (struct text){(const char *)&header, sizeof header});
    buffer_add(records, content);
    buffer_add(records, (struct text){padding, header.paddingLength});
}

/* No name that FastCGI defines is part of another, so a search finds those that were asked for. */
static void add_value_if_asked(struct buffer *values, struct text asked, const char *name,
                               unsigned value)
{
    char digits[sizeof "4294967295"];

    if (!memmem(asked.data, asked.length, name, strlen(name)))
        return;
    snprintf(digits, sizeof digits, "%u", value);
    buffer_printf(values, "%c%c%s%s", (int)strlen(name), (int)strlen(digits), name, digits);
}

void frame_answer_management(const struct frame_record *record, unsigned max_connections,
                             struct buffer *reply)
{
    char storage[VALUES_MAX_BYTES];
    struct buffer values = BUFFER_OVER(storage);

    if (record->type != FCGI_GET_VALUES) {
        FCGI_UnknownTypeBody body = {.type = (unsigned char)record->type};
        frame_add_record(reply, FCGI_UNKNOWN_TYPE, FCGI_NULL_REQUEST_ID,
                         (struct text){(const char *)&body, sizeof body});
        return;
    }
    add_value_if_asked(&values, record->content, FCGI_MAX_CONNS, max_connections);
    add_value_if_asked(&values, record->content, FCGI_MAX_REQS, max_connections);
    add_value_if_asked(&values, record->content, FCGI_MPXS_CONNS, 0);
    frame_add_record(reply, FCGI_GET_VALUES_RESULT, FCGI_NULL_REQUEST_ID, buffer_text(&values));
}
