/* The schemas of the model's site, as edits to one small schema. */
#pragma once

#include "events/schema.h"

enum edit {
    /* Edits that the site keeps once it has made them. */
    EDIT_ADD_SIZE = 1 << 0,   /* `loaded` gains a field with a default */
    EDIT_MERGE_C = 1 << 1,    /* the view c is merged into a */
    EDIT_ADD_FUNNEL = 1 << 2, /* the last funnel is declared */
    EDIT_LASTING_COUNT = 3,

    /* Mistaken edits. Each is in force for one reclaim, and is undone before figures are read. */
    EDIT_LACK_FAILED = 1 << 3,   /* that event is missing, and so is its funnel */
    EDIT_NEED_FIELD = 1 << 4,    /* `loaded` gains a field with no default */
    EDIT_MERGE_B = 1 << 5,       /* the view b is merged into a, and its funnel goes */
    EDIT_RENAME_LOADED = 1 << 6, /* to `shown` */
    EDIT_LACK_VIEWS = 1 << 7,
    EDIT_SWAP_VIEWS = 1 << 8, /* opening and engaging change places */
    EDIT_MISTAKE_COUNT = 6,
};

/* In the order of the schema. */
enum model_funnel { FUNNEL_OF_A, FUNNEL_OF_B, FUNNEL_OF_FAILED, FUNNEL_ADDED, MODEL_FUNNELS };

/* Whether the schema with those edits declares a funnel. */
bool schemas_declare(unsigned edits, enum model_funnel funnel);

void schemas_make(struct schema *schema, unsigned edits);
