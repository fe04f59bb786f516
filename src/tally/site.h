/*
 * The figures of one site: those of a root's ledger and live logs together, or those of a snapshot.
 * Reading a root writes nothing, and is exact while logs are written, compacted, erased and
 * reclaimed.
 */
#pragma once

#include "store/ledger.h"
#include "tally/scan.h"

/* It is to be freed with ledger_free, whatever the result of reading it. */
struct site {
    struct ledger ledger; /* it has a section for the live logs, and `site` is always set */
    struct scan_coverage live;
    uint64_t reclaimed_logs;
    uint64_t unreadable_logs; /* live or taken; `live.error` says why */
};

/* The scan's root is open. A problem holds no path and no ID, and is an EX_DATAERR if the ledger
 * or snapshot is damaged, unreadable or of a newer format. */
MUST_CHECK bool site_read_root(struct site *site, const struct scan *scan, struct problem *problem);

MUST_CHECK bool site_read_snapshot(struct site *site, const char *path, unsigned parts,
                                   struct problem *problem);
