/*
 * Figures as text: the ledger, which keeps those of reclaimed logs, and a snapshot, which has those
 * of a whole site. docs/formats.md gives the formats, which every later release must read.
 */
#pragma once

#include "base/problem.h"
#include "figures/figures.h"

enum { LEDGER_VERSION = 2, LEDGER_MAX_BYTES = 1024 * 1024 * 1024 };

enum ledger_kind {
    LEDGER_OF_ROOT,
    LEDGER_SNAPSHOT,
};

/* A zeroed one is the empty ledger of a root. */
struct ledger {
    enum ledger_kind kind;
    uint64_t version;   /* of the text that it was read from or saved as; 0 if there is none */
    uint64_t site;      /* tells sites apart, and says nothing about one; 0 in format 1 */
    uint64_t batch;     /* of a root: the last batch of taken logs in it (store/taken.h) */
    uint64_t live_logs; /* of a snapshot: how many of its logs were not reclaimed yet */
    struct figures figures;
    bool is_outdated; /* the text had an earlier format, or parts that were not asked for */
};

/* The caller frees the text's data, which is NULL if memory has run out. */
MUST_CHECK struct text ledger_format(const struct ledger *ledger);

/*
 * Fills a ledger that is zeroed but for its `kind`, and is to be freed either way. It leaves out
 * all but the `parts` (enum figures_part). The problem quotes nothing of `text`.
 */
MUST_CHECK bool ledger_parse(struct ledger *ledger, struct text text, unsigned parts,
                             struct problem *problem);

/* Leaves a zeroed ledger. */
void ledger_free(struct ledger *ledger);
