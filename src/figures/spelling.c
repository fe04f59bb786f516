#include "figures/spelling.h"

#include "base/buffer.h"
#include "events/entry.h"

struct spelling spelling_of(struct text combination, struct text renamed)
{
    char storage[ENTRY_COMBINATION_MAX_BYTES];
    struct buffer names = BUFFER_OVER(storage);
    struct text rest = renamed;

    while (combination.length > 0) {
        struct text word = text_take(&combination, ' ');
        buffer_add(&names, text_take(&word, '='));
        buffer_add_byte(&names, ' ');
    }
    return (struct spelling){.event = text_hash(text_take(&rest, ' ')),
                             .shape = text_hash(buffer_text(&names)),
                             .renamed = text_hash(renamed)};
}
