/*
 * A log is days, a day is visits, and a visit is events. This file finds where each begins and
 * ends, and keeps the totals. It hands the events on to the files that count the other figures,
 * which know a combination by its index in the totals.
 */
#include "tally/analyser.h"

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

/* Combinations are remembered from log to log, for speed, until there are more than this. */
enum { MAX_CARRIED = 1000 };

/* How often a combination has come since the day changed. */
struct combination {
    uint64_t lines;
    uint64_t summarised; /* the further events in those lines that are summaries */
    bool is_engaged;
};

struct analyser {
    struct analyser_options options;
    const struct rules *rules;
    bool has_dates, has_paths;
    bool follows_time;  /* without it, a log is read as one visit of no day */
    struct figures log; /* its totals keep the keys of earlier logs, at 0 */

    /* Both have room for every entry of the totals. */
    struct combination *combinations;
    struct cell *of_day; /* a cell for each combination that this day has had */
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

    struct line_cache cache; /* gives the index of a line's combination */
    struct reader reader;
};

struct analyser_options analyser_options_for(const struct settings *settings,
                                             const struct schema *schema, unsigned parts)
{
    return (struct analyser_options){
        .schema = schema,
        .parts = settings->history ? parts : parts & ~(unsigned)FIGURES_DATES,
        .links_visitors = !settings->hosted || identity_keeps_days(settings),
    };
}

/* Combinations */

static void start_counters(struct analyser *analyser)
{
    analyser->visits.schema = analyser->paths.schema = analyser->options.schema;
    analyser->paths.rules = analyser->rules;
    funnels_init(&analyser->funnels, analyser->rules);
}

static void free_counters(struct analyser *analyser)
{
    figures_free(&analyser->log);
    visits_free(&analyser->visits);
    funnels_free(&analyser->funnels);
    paths_free(&analyser->paths);
}

static void forget_combinations(struct analyser *analyser)
{
    free_counters(analyser);
    start_counters(analyser);
    memset(&analyser->cache, 0, sizeof analyser->cache);
    analyser->of_day_count = 0;
}

static bool make_room(struct analyser *analyser, size_t length)
{
    struct combination *combinations = array_make_room(
        analyser->combinations, length, &analyser->combination_capacity, sizeof *combinations);

    if (!combinations)
        return false;
    analyser->combinations = combinations;
    struct cell *cells =
        array_make_room(analyser->of_day, length, &analyser->of_day_capacity, sizeof *cells);
    if (cells)
        analyser->of_day = cells;
    return cells != NULL;
}

static int learn_combination(struct analyser *analyser, struct text key)
{
    struct counters *totals = &analyser->log.tables[TABLE_TOTALS];
    size_t index = totals->length;

    if (index == COUNTERS_MAX)
        return COUNTERS_FULL;
    if (!make_room(analyser, index) || !counters_add(totals, key, (struct amount){0}))
        return ENOMEM;
    key = totals->entries[index].key;
    analyser->combinations[index] =
        (struct combination){.is_engaged = pattern_has_event(analyser->rules->engaged, key)};
    bool learned = (!analyser->has_dates || (visits_learn(&analyser->visits, key) &&
                                             funnels_learn(&analyser->funnels, key))) &&
                   (!analyser->has_paths || paths_learn(&analyser->paths, key));
    return learned ? 0 : ENOMEM;
}

/* `index` is ROW_NO_COLUMN for a combination that is neither in the schema nor to be kept. */
static int find_combination(struct analyser *analyser, const struct entry *entry, uint32_t *index)
{
    const struct counters *totals = &analyser->log.tables[TABLE_TOTALS];
    char storage[ENTRY_COMBINATION_MAX_BYTES];
    struct buffer key = BUFFER_OVER(storage);
    struct event event;

    entry_write_combination(entry, &key);
    const struct counter *found = counters_find(totals, buffer_text(&key));
    *index = (uint32_t)(found ? (size_t)(found - totals->entries) : totals->length);
    if (found)
        return 0;
    bool is_kept = entry_to_event(entry, analyser->options.schema, &event);
    int error =
        is_kept ? 0 : unknown_decide(&analyser->unknown, entry, buffer_text(&key), &is_kept);
    if (!error && is_kept)
        return learn_combination(analyser, buffer_text(&key));
    *index = ROW_NO_COLUMN;
    return error;
}

/* Days and visits */

static int add_dated_totals(struct analyser *analyser, int day, size_t count)
{
    struct timeline *timeline = &analyser->log.timelines[TIMELINE_TOTALS];
    struct row row = {analyser->of_day, count};

    if (day == DATE_NONE)
        return 0;
    if (timeline->cell_count + count > FIGURES_MAX_DATED)
        return COUNTERS_FULL;
    return timeline_add_row(timeline, day, &row, NULL) ? 0 : ENOMEM;
}

/* Moves the counts of the day that is ending into the log's figures. */
static int end_day(struct analyser *analyser)
{
    struct figures *log = &analyser->log;
    int day = visit_day(&analyser->visit);
    size_t count = analyser->of_day_count;
    bool is_engaged = false;

    for (size_t i = 0; i < count; i++) {
        struct cell *cell = &analyser->of_day[i];
        struct combination *combination = &analyser->combinations[cell->column];
        cell->count = count_sum(combination->lines, combination->summarised);
        amount_add(&log->tables[TABLE_TOTALS].entries[cell->column].amount,
                   (struct amount){.count = cell->count, .lines = combination->lines});
        combination->lines = combination->summarised = 0;
        is_engaged |= combination->is_engaged;
    }
    analyser->of_day_count = 0;
    presence_add(&analyser->presence, day, is_engaged);
    if (!analyser->has_dates)
        return 0;
    int error = add_dated_totals(analyser, day, count);
    if (!error)
        error = visits_end_day(&analyser->visits, day, analyser->of_day, count, log);
    return error || funnels_end_day(&analyser->funnels, day, log) ? error : ENOMEM;
}

static int end_visit(struct analyser *analyser, bool ends_day)
{
    int error = visits_end(&analyser->visits, visit_day(&analyser->visit), &analyser->log);

    if (!error && !paths_end_visit(&analyser->paths))
        error = ENOMEM;
    return error || !ends_day ? error : end_day(analyser);
}

static int begin_visit(struct analyser *analyser, time_t time)
{
    bool is_another_day = time / DATE_DAY_SECONDS != visit_day(&analyser->visit);
    int error = analyser->is_in_visit ? end_visit(analyser, is_another_day) : 0;

    analyser->is_in_visit = true;
    analyser->visit.latest = time;
    visits_begin(&analyser->visits);
    funnels_begin_visit(&analyser->funnels);
    return error;
}

static void change_date(struct analyser *analyser, struct text time)
{
    analyser->midnight = (time_t)date_at_start(time) * DATE_DAY_SECONDS;
    memset(analyser->date, 0, sizeof analyser->date);
    if (time.length >= DATE_BYTES)
        memcpy(analyser->date, time.data, DATE_BYTES);
}

/*
 * Ends the visit, and the day, if a line of this time is not part of it. Call it before counting
 * the line.
 */
static inline int follow_time(struct analyser *analyser, struct text time)
{
    if (!analyser->follows_time)
        return analyser->is_in_visit ? 0 : begin_visit(analyser, 0);
    if (time.length < DATE_BYTES || memcmp(analyser->date, time.data, DATE_BYTES) != 0)
        change_date(analyser, time);
    time_t second = analyser->midnight == 0 ? 0 : analyser->midnight + date_parse_second(time);
    if (!analyser->is_in_visit || !visit_takes_in(&analyser->visit, second))
        return begin_visit(analyser, second);
    visit_advance(&analyser->visit, second);
    return 0;
}

/* Lines */

static inline void count_line(struct analyser *analyser, uint32_t index)
{
    if (analyser->combinations[index].lines++ == 0)
        analyser->of_day[analyser->of_day_count++].column = index;
}

static inline int count_event(struct analyser *analyser, uint32_t index)
{
    count_line(analyser, index);
    if (analyser->has_dates) {
        visits_add_event(&analyser->visits, index);
        funnels_add_event(&analyser->funnels, index);
    }
    return !analyser->has_paths || paths_add_event(&analyser->paths, index) ? 0 : ENOMEM;
}

/* A summary has no order, so it passes no step of a funnel. */
static int count_summary(struct analyser *analyser, uint32_t index, uint64_t events)
{
    count_line(analyser, index);
    count_up(&analyser->combinations[index].summarised, events - 1);
    analyser->log.numbers[NUMBER_COMPACTED] = analyser->visits.of_day[VISITS_COMPACTED] = 1;
    return !analyser->has_paths || paths_add_summary(&analyser->paths, index) ? 0 : ENOMEM;
}

/* `usual` is NULL unless the cache can take the line. */
static int parse_and_count(struct analyser *analyser, struct text line,
                           const struct usual_line *usual)
{
    struct entry entry;
    uint32_t index = ROW_NO_COLUMN;
    enum entry_form form = entry_parse(&entry, line);
    int error = form == ENTRY_WELL_FORMED ? find_combination(analyser, &entry, &index) : 0;

    if (!error && index != ROW_NO_COLUMN)
        error = follow_time(analyser, entry.time);
    if (error || index == ROW_NO_COLUMN) {
        analyser->log.numbers[NUMBER_MALFORMED_LINES] += form != ENTRY_BLANK;
        return error;
    }
    if (entry.is_summary)
        return count_summary(analyser, index, entry.count);
    if (usual)
        line_cache_store(&analyser->cache, usual, index);
    return count_event(analyser, index);
}

static inline int count_cached(struct analyser *analyser, uint32_t index, struct text time)
{
    int error = follow_time(analyser, time);

    return error ? error : count_event(analyser, index);
}

static int read_lines(struct analyser *analyser)
{
    int error = 0;

    for (struct text line; !error && reader_next(&analyser->reader, &line);) {
        struct usual_line usual;
        uint32_t index;
        enum line_cache_result result = line_cache_find(&analyser->cache, line, &usual, &index);
        if (result == LINE_CACHE_HIT)
            error = count_cached(analyser, index, usual.time);
        else
            error = parse_and_count(analyser, line, result == LINE_CACHE_MISS ? &usual : NULL);
    }
    if (!error)
        analyser->log.numbers[NUMBER_UNFINISHED_LINES] = reader_count_unfinished(&analyser->reader);
    return error ? error : analyser->reader.error;
}

/* Logs */

static void begin_log(struct analyser *analyser)
{
    if (analyser->log.tables[TABLE_TOTALS].length > MAX_CARRIED)
        forget_combinations(analyser);
    struct counters totals = analyser->log.tables[TABLE_TOTALS];
    analyser->log.tables[TABLE_TOTALS] = (struct counters){0};
    figures_free(&analyser->log);
    for (size_t i = 0; i < totals.length; i++)
        totals.entries[i].amount = (struct amount){0};
    analyser->log.tables[TABLE_TOTALS] = totals;
    analyser->log.numbers[NUMBER_LOGS] = 1;

    memset(analyser->date, 0, sizeof analyser->date);
    analyser->midnight = 0;
    analyser->is_in_visit = false;
    presence_start(&analyser->presence);
}

/* For a log with a well-formed line. */
static int end_session(struct analyser *analyser, const struct visitor_days *note, time_t taken_at)
{
    struct figures *log = &analyser->log;

    log->numbers[NUMBER_SESSIONS] = 1;
    log->numbers[NUMBER_UNLINKED_VISITORS] =
        !analyser->options.links_visitors && !visitor_days_known(note);
    analyser->visits.of_day[VISITS_CUT] = visit_takes_in(&analyser->visit, taken_at);
    int error = end_visit(analyser, true);
    if (error)
        return error;
    return presence_finish(&analyser->presence, note, analyser->options.parts, log) &&
                   (!analyser->has_paths || paths_end_log(&analyser->paths, log))
               ? 0
               : ENOMEM;
}

struct analyser *analyser_create(struct analyser_options options, const struct rules *rules,
                                 const struct sections *stored)
{
    struct analyser *analyser = calloc(1, sizeof *analyser);

    if (!analyser)
        return NULL;
    analyser->options = options;
    analyser->rules = rules;
    analyser->has_dates = options.parts & FIGURES_DATES;
    analyser->has_paths = options.parts & FIGURES_PATHS;
    analyser->follows_time = options.parts != 0;
    analyser->unknown = (struct unknown){.schema = options.schema, .stored = stored};
    start_counters(analyser);
    return analyser;
}

int analyser_read(struct analyser *analyser, int fd, off_t size, const struct visitor_days *note,
                  time_t taken_at)
{
    begin_log(analyser);
    reader_start(&analyser->reader, fd, size);
    int error = read_lines(analyser);
    if (!error && analyser->is_in_visit)
        error = end_session(analyser, note, taken_at);
    if (error) /* half of this log is still in the counters */
        forget_combinations(analyser);
    return error;
}

static int read_once(struct analyser *analyser, struct log *log, time_t taken_at)
{
    struct visitor_days note;
    int error = log_open(log, LOG_READ);

    if (error)
        return error;
    log_settle(log);
    error = note_read(log, &note);
    if (!error)
        error = analyser_read(analyser, log->fd, log->status.st_size, &note, taken_at);
    log_close(log);
    return error;
}

int analyser_read_log(struct analyser *analyser, struct log *log, time_t taken_at)
{
    int error = read_once(analyser, log, taken_at);

    /* On NFS, a file that another host compacts is gone even for those who have it open. */
    return error == ESTALE ? read_once(analyser, log, taken_at) : error;
}

const struct figures *analyser_figures(const struct analyser *analyser)
{
    return &analyser->log;
}

const char *analyser_error_text(int error)
{
    return error == COUNTERS_FULL ? figures_limit_text() : log_error_text(error);
}

void analyser_free(struct analyser *analyser)
{
    if (!analyser)
        return;
    free_counters(analyser);
    unknown_free(&analyser->unknown);
    free(analyser->combinations);
    free(analyser->of_day);
    free(analyser);
}
