/*
 * A log is days, a day is visits, and a visit is events. This file finds where each begins and
 * ends, and keeps the totals. It hands the events on to the files that count the other figures,
 * which know a combination by its index in the totals.
 */
#include "tally/digest.h"

#include <errno.h>

#include "base/array.h"
#include "events/line_cache.h"
#include "events/pattern.h"
#include "events/reader.h"
#include "events/visit.h"
#include "session/identity.h"
#include "store/note.h"
#include "tally/funnels.h"
#include "tally/paths.h"
#include "tally/presence.h"
#include "tally/unknown.h"
#include "tally/visits.h"

/* Past this many combinations, the next log starts without those of earlier logs. */
enum { MAX_CARRIED = 1000 };

/* How often a combination has come since the day changed. */
struct combination {
    uint64_t lines;
    uint64_t summarised; /* the events that summaries among those lines have beyond one each */
    bool is_engaged;
};

struct digest {
    struct digest_options options;
    const struct rules *rules;
    bool has_dates, has_paths;
    bool follows_time;  /* without it, a log is read as one visit of no day */
    struct figures log; /* its totals keep the keys of earlier logs, at 0 */

    /* Both have room for every entry of the totals. */
    struct combination *combinations;
    struct cell *of_day; /* a column for each that has come since the day changed */
    size_t combination_capacity, of_day_capacity, of_day_count;

    char date[DATE_BYTES]; /* how the last line's time began */
    time_t midnight;       /* at the start of that date, or 0 */
    bool is_in_visit;
    struct visit visit;

    struct unknown unknown;
    struct presence presence;
    struct visits visits;
    struct funnels funnels;
    struct paths paths;

    struct line_cache cache; /* a line's meaning is the index of its combination */
    struct reader reader;
};

struct digest_options digest_options_for(const struct settings *settings,
                                         const struct schema *schema, unsigned parts)
{
    return (struct digest_options){
        .schema = schema,
        .parts = settings->history ? parts : parts & ~(unsigned)FIGURES_DATES,
        .links_visitors = !settings->hosted || identity_keeps_days(settings),
    };
}

/* Combinations */

static void start_counters(struct digest *digest)
{
    digest->visits.schema = digest->paths.schema = digest->options.schema;
    digest->paths.rules = digest->rules;
    funnels_init(&digest->funnels, digest->rules);
}

static void free_counters(struct digest *digest)
{
    figures_free(&digest->log);
    visits_free(&digest->visits);
    funnels_free(&digest->funnels);
    paths_free(&digest->paths);
}

static void forget_combinations(struct digest *digest)
{
    free_counters(digest);
    start_counters(digest);
    memset(&digest->cache, 0, sizeof digest->cache);
    digest->of_day_count = 0;
}

static bool make_room(struct digest *digest, size_t length)
{
    struct combination *combinations = array_make_room(
        digest->combinations, length, &digest->combination_capacity, sizeof *combinations);

    if (!combinations)
        return false;
    digest->combinations = combinations;
    struct cell *cells =
        array_make_room(digest->of_day, length, &digest->of_day_capacity, sizeof *cells);
    if (cells)
        digest->of_day = cells;
    return cells != NULL;
}

static int learn_combination(struct digest *digest, struct text key)
{
    struct counters *totals = &digest->log.tables[TABLE_TOTALS];
    size_t index = totals->length;

    if (index == COUNTERS_MAX)
        return COUNTERS_FULL;
    if (!make_room(digest, index) || !counters_add(totals, key, (struct amount){0}))
        return ENOMEM;
    key = totals->entries[index].key;
    digest->combinations[index] =
        (struct combination){.is_engaged = pattern_has_event(digest->rules->engaged, key)};
    bool learned = (!digest->has_dates ||
                    (visits_learn(&digest->visits, key) && funnels_learn(&digest->funnels, key))) &&
                   (!digest->has_paths || paths_learn(&digest->paths, key));
    return learned ? 0 : ENOMEM;
}

/* `index` is ROW_NO_COLUMN for a combination that is neither in the schema nor to be kept. */
static int find_combination(struct digest *digest, const struct entry *entry, uint32_t *index)
{
    const struct counters *totals = &digest->log.tables[TABLE_TOTALS];
    char storage[ENTRY_COMBINATION_MAX_BYTES];
    struct buffer key = BUFFER_OVER(storage);
    struct event event;

    entry_write_combination(entry, &key);
    const struct counter *found = counters_find(totals, buffer_text(&key));
    *index = (uint32_t)(found ? (size_t)(found - totals->entries) : totals->length);
    if (found)
        return 0;
    bool is_kept = entry_check(entry, digest->options.schema, &event);
    int error = is_kept ? 0 : unknown_decide(&digest->unknown, entry, buffer_text(&key), &is_kept);
    if (!error && is_kept)
        return learn_combination(digest, buffer_text(&key));
    *index = ROW_NO_COLUMN;
    return error;
}

/* Days and visits */

static int add_dated_totals(struct digest *digest, int day, size_t count)
{
    struct timeline *timeline = &digest->log.timelines[TIMELINE_TOTALS];
    struct row row = {digest->of_day, count};

    if (day == DATE_NONE)
        return 0;
    if (timeline->cell_count + count > FIGURES_MAX_DATED)
        return COUNTERS_FULL;
    return timeline_add_row(timeline, day, &row, NULL) ? 0 : ENOMEM;
}

/* Moves what has come since the day changed into the log's figures. */
static int end_day(struct digest *digest)
{
    struct figures *log = &digest->log;
    int day = visit_day(&digest->visit);
    size_t count = digest->of_day_count;
    bool is_engaged = false;

    for (size_t i = 0; i < count; i++) {
        struct cell *cell = &digest->of_day[i];
        struct combination *combination = &digest->combinations[cell->column];
        cell->count = count_sum(combination->lines, combination->summarised);
        amount_add(&log->tables[TABLE_TOTALS].entries[cell->column].amount,
                   (struct amount){.count = cell->count, .lines = combination->lines});
        combination->lines = combination->summarised = 0;
        is_engaged |= combination->is_engaged;
    }
    digest->of_day_count = 0;
    presence_add(&digest->presence, day, is_engaged);
    if (!digest->has_dates)
        return 0;
    int error = add_dated_totals(digest, day, count);
    if (!error)
        error = visits_end_day(&digest->visits, day, digest->of_day, count, log);
    return error || funnels_end_day(&digest->funnels, day, log) ? error : ENOMEM;
}

static int end_visit(struct digest *digest, bool ends_day)
{
    int error = visits_end(&digest->visits, visit_day(&digest->visit), &digest->log);

    if (!error && !paths_end_visit(&digest->paths))
        error = ENOMEM;
    return error || !ends_day ? error : end_day(digest);
}

static int begin_visit(struct digest *digest, time_t time)
{
    bool is_another_day = time / DATE_DAY_SECONDS != visit_day(&digest->visit);
    int error = digest->is_in_visit ? end_visit(digest, is_another_day) : 0;

    digest->is_in_visit = true;
    digest->visit.latest = time;
    visits_begin(&digest->visits);
    funnels_begin_visit(&digest->funnels);
    return error;
}

static void change_date(struct digest *digest, struct text time)
{
    digest->midnight = (time_t)date_at_start(time) * DATE_DAY_SECONDS;
    memset(digest->date, 0, sizeof digest->date);
    if (time.length >= DATE_BYTES)
        memcpy(digest->date, time.data, DATE_BYTES);
}

/* For each line that counts, before it is counted. */
static inline int follow_time(struct digest *digest, struct text time)
{
    if (!digest->follows_time)
        return digest->is_in_visit ? 0 : begin_visit(digest, 0);
    if (time.length < DATE_BYTES || memcmp(digest->date, time.data, DATE_BYTES) != 0)
        change_date(digest, time);
    time_t second = digest->midnight == 0 ? 0 : digest->midnight + date_parse_second(time);
    if (!digest->is_in_visit || !visit_takes_in(&digest->visit, second))
        return begin_visit(digest, second);
    visit_advance(&digest->visit, second);
    return 0;
}

/* Lines */

static inline void count_line(struct digest *digest, uint32_t index)
{
    if (digest->combinations[index].lines++ == 0)
        digest->of_day[digest->of_day_count++].column = index;
}

static inline int count_event(struct digest *digest, uint32_t index)
{
    count_line(digest, index);
    if (digest->has_dates) {
        visits_add_event(&digest->visits, index);
        funnels_add_event(&digest->funnels, index);
    }
    return !digest->has_paths || paths_add_event(&digest->paths, index) ? 0 : ENOMEM;
}

/* A summary has no order, so it passes no step of a funnel. */
static int count_summary(struct digest *digest, uint32_t index, uint64_t events)
{
    count_line(digest, index);
    count_up(&digest->combinations[index].summarised, events - 1);
    digest->log.numbers[NUMBER_COMPACTED] = digest->visits.of_day[VISITS_COMPACTED] = 1;
    return !digest->has_paths || paths_add_summary(&digest->paths, index) ? 0 : ENOMEM;
}

/* `usual` is NULL unless the cache can take the line. */
static int parse_and_count(struct digest *digest, struct text line, const struct usual_line *usual)
{
    struct entry entry;
    uint32_t index = ROW_NO_COLUMN;
    enum entry_form form = entry_parse(&entry, line);
    int error = form == ENTRY_WELL_FORMED ? find_combination(digest, &entry, &index) : 0;

    if (!error && index != ROW_NO_COLUMN)
        error = follow_time(digest, entry.time);
    if (error || index == ROW_NO_COLUMN) {
        digest->log.numbers[NUMBER_MALFORMED_LINES] += form != ENTRY_BLANK;
        return error;
    }
    if (entry.is_summary)
        return count_summary(digest, index, entry.count);
    if (usual)
        line_cache_store(&digest->cache, usual, index);
    return count_event(digest, index);
}

static inline int count_cached(struct digest *digest, uint32_t index, struct text time)
{
    int error = follow_time(digest, time);

    return error ? error : count_event(digest, index);
}

static int read_lines(struct digest *digest)
{
    int error = 0;

    for (struct text line; !error && reader_next(&digest->reader, &line);) {
        struct usual_line usual;
        uint32_t index;
        enum line_cache_result result = line_cache_find(&digest->cache, line, &usual, &index);
        if (result == LINE_CACHE_HIT)
            error = count_cached(digest, index, usual.time);
        else
            error = parse_and_count(digest, line, result == LINE_CACHE_MISS ? &usual : NULL);
    }
    if (!error)
        digest->log.numbers[NUMBER_UNFINISHED_LINES] = reader_count_unfinished(&digest->reader);
    return error ? error : digest->reader.error;
}

/* Logs */

static void begin_log(struct digest *digest)
{
    if (digest->log.tables[TABLE_TOTALS].length > MAX_CARRIED)
        forget_combinations(digest);
    struct counters totals = digest->log.tables[TABLE_TOTALS];
    digest->log.tables[TABLE_TOTALS] = (struct counters){0};
    figures_free(&digest->log);
    for (size_t i = 0; i < totals.length; i++)
        totals.entries[i].amount = (struct amount){0};
    digest->log.tables[TABLE_TOTALS] = totals;
    digest->log.numbers[NUMBER_LOGS] = 1;

    memset(digest->date, 0, sizeof digest->date);
    digest->midnight = 0;
    digest->is_in_visit = false;
    presence_start(&digest->presence);
}

/* For a log with a well-formed line. */
static int end_session(struct digest *digest, const struct visitor_days *note, time_t taken_at)
{
    struct figures *log = &digest->log;

    log->numbers[NUMBER_SESSIONS] = 1;
    log->numbers[NUMBER_UNLINKED_VISITORS] =
        !digest->options.links_visitors && !visitor_days_known(note);
    digest->visits.of_day[VISITS_CUT] = visit_takes_in(&digest->visit, taken_at);
    int error = end_visit(digest, true);
    if (error)
        return error;
    return presence_finish(&digest->presence, note, digest->options.parts, log) &&
                   (!digest->has_paths || paths_end_log(&digest->paths, log))
               ? 0
               : ENOMEM;
}

struct digest *digest_create(struct digest_options options, const struct rules *rules,
                             const struct sections *stored)
{
    struct digest *digest = calloc(1, sizeof *digest);

    if (!digest)
        return NULL;
    digest->options = options;
    digest->rules = rules;
    digest->has_dates = options.parts & FIGURES_DATES;
    digest->has_paths = options.parts & FIGURES_PATHS;
    digest->follows_time = options.parts != 0;
    digest->unknown = (struct unknown){.schema = options.schema, .stored = stored};
    start_counters(digest);
    return digest;
}

int digest_read(struct digest *digest, int fd, off_t size, const struct visitor_days *note,
                time_t taken_at)
{
    begin_log(digest);
    reader_start(&digest->reader, fd, size);
    int error = read_lines(digest);
    if (!error && digest->is_in_visit)
        error = end_session(digest, note, taken_at);
    if (error) /* half of this log is still in the counters */
        forget_combinations(digest);
    return error;
}

static enum log_result read_once(struct digest *digest, struct log *log, time_t taken_at)
{
    struct visitor_days note;
    enum log_result result = log_open(log, LOG_READ);

    if (result != LOG_OK)
        return result;
    log_settle(log);
    log->error = note_read(log, &note);
    if (!log->error)
        log->error = digest_read(digest, log->fd, log->status.st_size, &note, taken_at);
    log_close(log);
    return log->error ? LOG_FAILED : LOG_OK;
}

enum log_result digest_read_log(struct digest *digest, struct log *log, time_t taken_at)
{
    enum log_result result = read_once(digest, log, taken_at);

    /* On NFS, a file that another host compacts is gone even for those who have it open. */
    return result == LOG_FAILED && log->error == ESTALE ? read_once(digest, log, taken_at) : result;
}

const struct figures *digest_figures(const struct digest *digest)
{
    return &digest->log;
}

const char *digest_error_text(int error)
{
    return error == COUNTERS_FULL ? figures_limit_text() : log_error_text(error);
}

void digest_free(struct digest *digest)
{
    if (!digest)
        return;
    free_counters(digest);
    unknown_free(&digest->unknown);
    free(digest->combinations);
    free(digest->of_day);
    free(digest);
}
