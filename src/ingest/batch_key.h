/* What tells a batch that is sent again from a new one: a hash of its ID and its events. */
#pragma once

#include "base/text.h"

/*
 * Takes the JSON of a valid batch's `batch_id` and `events`. Gives 0 if the first is no ID.
 *
 * The key depends on what was sent and not on the schema, which may change between two copies. Key
 * order, spaces, escapes and empty `details` make no difference. Keys are stored, so every release
 * must work out the same ones.
 */
uint64_t batch_key(struct text id, struct text events);
