#include "session/flask_session.h"

#include "base/json_scan.h"

#define ID_KEY "event_log_id"

bool flask_session_read(struct flask_session *session, struct text json)
{
    char scratch[JSON_SCAN_STRING_BYTES];
    struct text document, members;

    if (!json_scan_document(json, &document) || !json_scan_enter(document, '{', &members))
        return false;
    *session = (struct flask_session){
        .is_empty = members.length == 0,
        .id_slot = text_after(members, members.length),
    };
    for (struct text key, value; json_scan_member(&members, &key, &value);) {
        key = json_scan_string(key, scratch);
        if (text_equals(key, TEXT("_permanent")))
            session->permanent = text_equals(value, TEXT("true"));
        else if (text_equals(key, TEXT(ID_KEY)))
            session->id_slot = value;
    }
    session->has_id = log_id_parse(&session->id, json_scan_string(session->id_slot, scratch));
    return true;
}

bool flask_session_set_id(const struct flask_session *session, struct buffer *json,
                          const struct log_id *id)
{
    char storage[sizeof ",\"" ID_KEY "\":\"\"" + LOG_ID_LENGTH];
    struct buffer insert = BUFFER_OVER(storage);
    size_t start = (size_t)(session->id_slot.data - json->data);
    struct text tail = text_after(buffer_text(json), start + session->id_slot.length);

    if (session->id_slot.length == 0)
        buffer_printf(&insert, "%s\"" ID_KEY "\":", session->is_empty ? "" : ",");
    buffer_printf(&insert, "\"%s\"", id->hex);
    if (start + insert.length + tail.length > json->capacity)
        return false;
    memmove(json->data + start + insert.length, tail.data, tail.length);
    memcpy(json->data + start, insert.data, insert.length);
    json->length = start + insert.length + tail.length;
    return true;
}
