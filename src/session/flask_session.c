#include "session/flask_session.h"

#include "base/json_scan.h"

#define ID_KEY "event_log_id"

bool flask_session_read(struct flask_session *session, struct text json)
{
    char scratch[JSON_SCAN_STRING_BYTES];
    struct json_scan scan = json_scan_start(json);
    struct flask_session found = {.is_empty = true};

    if (!json_scan_enter(&scan, '{'))
        return false;
    for (struct text key; json_scan_next_member(&scan, &key); found.is_empty = false) {
        struct text value = json_scan_take(&scan);
        key = json_scan_string(key, scratch);
        if (text_equals(key, TEXT("_permanent")))
            found.permanent = text_equals(value, TEXT("true"));
        else if (text_equals(key, TEXT(ID_KEY)))
            found.id_slot = value;
    }
    if (!json_scan_finish(&scan))
        return false;
    found.has_id = log_id_parse(&found.id, json_scan_string(found.id_slot, scratch));
    if (!found.id_slot.data)
        found.id_slot = (struct text){memrchr(json.data, '}', json.length), 0};
    *session = found;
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
