/*
 * A batch's key is a hash of its batch_id and its events. Two copies of a batch have the same key.
 */
#pragma once

#include "base/text.h"

/*
 * Takes the JSON of a valid batch's `batch_id` and `events`. Returns 0 if `id` is not a valid ID.
 *
 * The key depends on what was sent and not on the schema, which may change between two copies. The
 * order of members, spaces, escapes and empty `details` make no difference. Keys are stored, so
 * every release must work out the same ones.
 */
uint64_t batch_key(struct text id, struct text events);
