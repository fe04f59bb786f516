/* Whether totals may be exported now, going by the mode, both opt-outs and collection.json. */
#pragma once

#include "config/settings.h"
#include "export/collection.h"

enum consent {
    CONSENT_GIVEN,
    CONSENT_ABSENT,    /* there is no file, or it says that collection is off */
    CONSENT_OVERRULED, /* by hosted mode or an opt-out; the file was not read */
    CONSENT_INVALID,   /* the file cannot be read, or breaks a rule */
};

enum consent_access {
    CONSENT_READ_ONLY,
    CONSENT_MAINTAIN, /* also keeps the file at mode 0600, and adds a missing machine_id */
};

/*
 * Unless consent is given, the collection is empty and the problem says why. The caller wipes the
 * collection. Neither the root nor the file is ever made.
 */
MUST_CHECK enum consent consent_read(struct collection *collection, const struct settings *settings,
                                     enum consent_access access, struct problem *problem);
