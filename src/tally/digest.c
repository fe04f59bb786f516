#include "tally/digest.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "events/entry.h"
#include "events/line_cache.h"
#include "events/reader.h"
#include "tally/visit.h"

/* A combination's tag: one of these, or for an opening of a view that view's index. */
enum { TAG_UNKNOWN = -2, TAG_NO_VIEW = VISIT_NO_VIEW };

enum {
    /* What the ledger has already, and as many again. Further ones are just malformed. */
    MAX_UNKNOWN = 2 * LEDGER_MAX_UNKNOWN,
    /* Past this many combinations, the next log starts without those of earlier logs. */
    MAX_CARRIED = LEDGER_MAX_UNKNOWN,
    SHORTEST_RUN_ID = 8, /* as ours are; a shorter one would turn up in ordinary words */
};

struct digest {
    const struct schema *schema;
    struct counters combinations; /* the counts are of this log; the keys, of earlier ones too */
    size_t unknown_combinations;
    uint64_t malformed_lines;
    bool has_summary;
    struct visit visit;
    struct line_cache cache; /* a line's meaning is the index of its combination */
    struct reader reader;
};

struct digest *digest_create(const struct schema *schema)
{
    struct digest *digest = calloc(1, sizeof *digest);

    if (digest && visit_init(&digest->visit, schema->roles.view_opened.field)) {
        digest->schema = schema;
        return digest;
    }
    digest_free(digest);
    return NULL;
}

static void forget_log(struct digest *digest)
{
    if (digest->combinations.length > MAX_CARRIED) {
        counters_free(&digest->combinations);
        memset(&digest->cache, 0, sizeof digest->cache);
        digest->unknown_combinations = 0;
    }
    for (size_t i = 0; i < digest->combinations.length; i++)
        digest->combinations.entries[i].count = digest->combinations.entries[i].carriers = 0;
    digest->malformed_lines = 0;
    digest->has_summary = false;
    visit_start(&digest->visit);
}

static int tag_for(const struct schema *schema, struct text combination)
{
    const struct schema_role *opened = &schema->roles.view_opened;
    struct event event;

    if (!entry_resolve(combination, schema, &event))
        return TAG_UNKNOWN;
    if (event.type != opened->event)
        return TAG_NO_VIEW;
    struct text view = event.values[opened->field - event.type->fields];
    return (int)(schema_find_value(opened->field, view) - opened->field->values);
}

/* The ledger must hold no ID, run_id or time, wherever in a stray line one stands. */
static bool could_identify(struct text combination, struct text run_id)
{
    size_t hex_digits = 0;

    for (size_t i = 0; i < combination.length; i++) {
        struct text rest = text_after(combination, i);
        hex_digits = isxdigit((unsigned char)rest.data[0]) ? hex_digits + 1 : 0;
        if (hex_digits == LOG_ID_LENGTH || entry_day(rest).length > 0 ||
            (run_id.length >= SHORTEST_RUN_ID && text_skip(&rest, run_id)))
            return true;
    }
    return false;
}

/* `found` is NULL for a combination that is neither in the schema nor to be kept. */
static int find_combination(struct digest *digest, const struct entry *entry,
                            struct counter **found)
{
    char storage[ENTRY_COMBINATION_MAX_BYTES];
    struct buffer key = BUFFER_OVER(storage);

    entry_write_combination(entry, &key);
    *found = counters_find(&digest->combinations, buffer_text(&key));
    if (*found)
        return 0;
    int tag = tag_for(digest->schema, buffer_text(&key));
    if (tag == TAG_UNKNOWN && (digest->unknown_combinations == MAX_UNKNOWN ||
                               could_identify(buffer_text(&key), entry->run_id)))
        return 0;
    *found = counters_add(&digest->combinations, buffer_text(&key), 0, 0);
    if (!*found)
        return ENOMEM;
    (*found)->tag = tag;
    digest->unknown_combinations += tag == TAG_UNKNOWN;
    return 0;
}

static inline void count_event(struct digest *digest, struct counter *combination, struct text time)
{
    count_up(&combination->count, 1);
    combination->carriers++;
    if (combination->tag != TAG_UNKNOWN)
        visit_add_event(&digest->visit, time, combination->tag);
}

static void count_summary(struct digest *digest, struct counter *combination,
                          const struct entry *entry)
{
    count_up(&combination->count, entry->count);
    combination->carriers++;
    if (combination->tag != TAG_UNKNOWN) {
        digest->has_summary = true;
        visit_add_summary(&digest->visit, entry->time, combination->tag, entry->count);
    }
}

/* `usual` is NULL unless the cache can take the line. */
static int parse_and_count(struct digest *digest, struct text line, const struct usual_line *usual)
{
    struct entry entry;
    struct counter *combination = NULL;
    enum entry_form form = entry_parse(&entry, line);
    int error = form == ENTRY_WELL_FORMED ? find_combination(digest, &entry, &combination) : 0;

    if (!combination) {
        digest->malformed_lines += form != ENTRY_BLANK;
    } else if (entry.is_summary) {
        count_summary(digest, combination, &entry);
    } else {
        count_event(digest, combination, entry.time);
        if (usual)
            line_cache_store(&digest->cache, usual,
                             (uint32_t)(combination - digest->combinations.entries));
    }
    return error;
}

int digest_read(struct digest *digest, int fd, off_t size)
{
    int error = 0;

    forget_log(digest);
    reader_start(&digest->reader, fd, size);
    for (struct text line; !error && reader_next(&digest->reader, &line);) {
        struct usual_line usual;
        uint32_t index;
        enum line_cache_result result = line_cache_find(&digest->cache, line, &usual, &index);
        if (result == LINE_CACHE_HIT)
            count_event(digest, &digest->combinations.entries[index], usual.time);
        else
            error = parse_and_count(digest, line, result == LINE_CACHE_MISS ? &usual : NULL);
    }
    visit_finish(&digest->visit);
    return error ? error : digest->reader.error;
}

static enum log_result read_once(struct digest *digest, struct log *log)
{
    enum log_result result = log_open(log, LOG_READ);

    if (result != LOG_OK)
        return result;
    log_settle(log);
    log->error = digest_read(digest, log->fd, log->status.st_size);
    log_close(log);
    return log->error ? LOG_FAILED : LOG_OK;
}

enum log_result digest_read_log(struct digest *digest, struct log *log)
{
    enum log_result result = read_once(digest, log);

    /* On NFS, a file that another host compacts is gone even for those who have it open. */
    return result == LOG_FAILED && log->error == ESTALE ? read_once(digest, log) : result;
}

bool digest_has_summary(const struct digest *digest)
{
    return digest->has_summary;
}

static bool add_combination(struct ledger *ledger, const struct counter *combination,
                            size_t *unknown_room)
{
    if (combination->tag == TAG_UNKNOWN && !counters_find(&ledger->totals, combination->key)) {
        if (*unknown_room == 0) {
            count_up(&ledger->malformed_lines, combination->carriers);
            return true;
        }
        --*unknown_room;
    }
    return counters_add(&ledger->totals, combination->key, combination->count,
                        combination->carriers);
}

bool digest_add_to(const struct digest *digest, struct ledger *ledger, size_t *unknown_room)
{
    for (size_t i = 0; i < digest->combinations.length; i++) {
        const struct counter *combination = &digest->combinations.entries[i];
        if (combination->carriers > 0 && !add_combination(ledger, combination, unknown_room))
            return false;
    }
    count_up(&ledger->logs, 1);
    count_up(&ledger->malformed_lines, digest->malformed_lines);
    count_up(&ledger->unfinished_lines, digest->reader.line_end < digest->reader.read_to);
    return visit_add_to(&digest->visit, ledger);
}

void digest_free(struct digest *digest)
{
    if (!digest)
        return;
    counters_free(&digest->combinations);
    visit_free(&digest->visit);
    free(digest);
}
