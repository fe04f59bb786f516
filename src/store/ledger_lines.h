/* The names of a ledger's lines, which store/ledger.h explains, for its reader and its writer. */
#pragma once

#include "store/ledger.h"

#define LEDGER_CHECKSUM_NAME "crc32 "
#define LEDGER_CHECKSUM_FORMAT LEDGER_CHECKSUM_NAME "%08lx\n"
#define LEDGER_REFUSED_NAME "day_refused"

enum {
    /* Longer than a day's line with the most combinations, each at the largest count. */
    LEDGER_LINE_MAX_BYTES = 32 * 1024 * 1024,
};

struct ledger_kind_form {
    const char *magic, *name, *remedy;
};

/* An entry's line is NAME, its count, its lines or sessions, and its key. */
struct ledger_table_form {
    const char *name;
    bool (*is_member)(struct text key);
    unsigned part;
    bool has_lists; /* a key may have several members */
};

/* A day's line is NAME, the date, and its counts, where -N stands for N zeros. */
struct ledger_timeline_form {
    const char *name;
    size_t fixed_columns; /* unless figures_columns_of gives a table */
};

extern const struct ledger_kind_form ledger_kinds[];
extern const struct ledger_table_form ledger_tables[TABLE_COUNT];
extern const struct ledger_timeline_form ledger_timelines[TIMELINE_COUNT];

/* Every number has a line, in this order. Format 1 ends before NUMBER_FOLLOWED_ENGAGEMENT. */
extern const char *const ledger_number_names[NUMBER_COUNT];

static inline uint64_t *ledger_second_number(struct amount *amount, enum figures_table table)
{
    return table == TABLE_TOTALS ? &amount->lines : &amount->sessions;
}
