#include "session/base64url.h"

#include <nettle/base64.h>

void base64url_encode(struct buffer *encoded, const void *bytes, size_t length)
{
    struct base64_encode_ctx context;

    if (BASE64_ENCODE_RAW_LENGTH(length) > encoded->capacity - encoded->length) {
        encoded->overflowed = true;
        return;
    }
    base64url_encode_init(&context);
    char *end = encoded->data + encoded->length;
    end += base64_encode_update(&context, end, length, bytes);
    base64_encode_final(&context, end);
    encoded->length += (length * 4 + 2) / 3;
}

bool base64url_decode(struct buffer *decoded, struct text encoded)
{
    struct base64_decode_ctx context;
    size_t length = 0;

    if (BASE64_DECODE_LENGTH(encoded.length) > decoded->capacity - decoded->length)
        return false;
    base64url_decode_init(&context);
    if (!base64_decode_update(&context, &length, (uint8_t *)decoded->data + decoded->length,
                              encoded.length, encoded.data))
        return false;
    decoded->length += length;
    return true;
}
