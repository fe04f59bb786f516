/* Base64 with the URL alphabet and no padding, as cookies use it. */
#pragma once

#include "base/buffer.h"

void base64url_encode(struct buffer *encoded, const void *bytes, size_t length);

/* False if `encoded` is not base64url, or the result might not fit. */
MUST_CHECK bool base64url_decode(struct buffer *decoded, struct text encoded);
