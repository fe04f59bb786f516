#include "store/log_id.h"

#include "base/random.h"

void log_id_generate(struct log_id *id)
{
    random_hex(id->hex, sizeof id->hex);
}

bool log_id_parse(struct log_id *id, struct text text)
{
    bool valid = text.length == LOG_ID_LENGTH;

    for (size_t i = 0; valid && i < text.length; i++)
        valid = (text.data[i] >= '0' && text.data[i] <= '9') ||
                (text.data[i] >= 'a' && text.data[i] <= 'f');
    return valid && text_copy(text, id->hex, sizeof id->hex);
}
