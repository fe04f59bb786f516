#include "tally/digest.h"

#include <ctype.h>
#include <errno.h>

#include "base/array.h"
#include "events/entry.h"
#include "events/line_cache.h"
#include "events/reader.h"
#include "session/identity.h"
#include "store/note.h"
#include "tally/passage.h"
#include "tally/path.h"
#include "tally/presence.h"

enum {
    /* What the ledger has already, and as many again. Further ones are just malformed. */
    MAX_UNKNOWN = 2 * FIGURES_MAX_UNKNOWN,
    /* Past this many combinations, the next log starts without those of earlier logs. */
    MAX_CARRIED = FIGURES_MAX_UNKNOWN,
    SHORTEST_RUN_ID = 8, /* as ours are; a shorter one would turn up in ordinary words */
    NO_VIEW = -1,
};

/* What a combination means under the schema, and how often it has come since the day changed. */
struct meaning {
    uint64_t lines;
    uint64_t summarised; /* the events that summaries among those lines have beyond one each */
    int opened, engaged; /* the index of the view, or NO_VIEW */
    bool is_known;
    struct step_set funnel_steps;
};

struct digest {
    struct digest_rules rules;
    bool follows_days, follows_views;
    struct figures log; /* its totals keep the keys of earlier logs, at 0 */

    /* Both have room for every entry of the totals. */
    struct meaning *meanings; /* by entry */
    struct cell *seen;        /* a column for each entry that has come since the day changed */
    size_t meaning_capacity, seen_capacity, seen_count;
    size_t unknown_combinations;

    char date[DATE_BYTES]; /* how the last line's time began */
    int day;
    struct presence presence;
    struct path path;
    struct passage passage;

    struct line_cache cache; /* a line's meaning is the index of its entry */
    struct reader reader;
};

struct digest_rules digest_rules_for(const struct settings *settings, const struct schema *schema,
                                     unsigned parts)
{
    return (struct digest_rules){
        .schema = schema,
        .parts = settings->history ? parts : parts & ~(unsigned)FIGURES_DATES,
        .links_visitors = !settings->hosted || identity_keeps_days(settings),
    };
}

struct digest *digest_create(struct digest_rules rules)
{
    const struct schema_field *views = rules.schema->roles.view_opened.field;
    struct digest *digest = calloc(1, sizeof *digest);

    if (!digest)
        return NULL;
    digest->rules = rules;
    digest->follows_days = rules.parts & (FIGURES_RETURNS | FIGURES_DATES);
    digest->follows_views = views && rules.parts & FIGURES_PATHS;
    if (!digest->follows_views || path_init(&digest->path, views))
        return digest;
    digest_free(digest);
    return NULL;
}

static void forget_log(struct digest *digest)
{
    struct counters totals = digest->log.tables[TABLE_TOTALS];

    digest->log.tables[TABLE_TOTALS] = (struct counters){0};
    figures_free(&digest->log);
    if (totals.length > MAX_CARRIED) {
        counters_free(&totals);
        memset(&digest->cache, 0, sizeof digest->cache);
        digest->unknown_combinations = 0;
    }
    for (size_t i = 0; i < totals.length; i++) {
        totals.entries[i].amount = (struct amount){0};
        digest->meanings[i].lines = digest->meanings[i].summarised = 0;
    }
    digest->log.tables[TABLE_TOTALS] = totals;
    digest->seen_count = 0;
    memset(digest->date, 0, sizeof digest->date);
    digest->day = DATE_NONE;
    presence_start(&digest->presence);
    path_start(&digest->path);
    if (digest->rules.parts & FIGURES_DATES)
        passage_start(&digest->passage, digest->rules.schema);
}

/* Combinations */

static int view_in(const struct event *event, const struct schema_role *role)
{
    if (event->type != role->event)
        return NO_VIEW;
    struct text view = event->values[role->field - event->type->fields];
    return (int)(schema_find_value(role->field, view) - role->field->values);
}

static struct meaning meaning_of(const struct schema *schema, const struct entry *entry)
{
    struct event event;

    if (!entry_check(entry, schema, &event))
        return (struct meaning){.opened = NO_VIEW, .engaged = NO_VIEW};
    return (struct meaning){
        .opened = view_in(&event, &schema->roles.view_opened),
        .engaged = view_in(&event, &schema->roles.view_engaged),
        .is_known = true,
        .funnel_steps = passage_steps_of(schema, &event),
    };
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

static int add_combination(struct digest *digest, struct text key, struct meaning meaning)
{
    struct counters *totals = &digest->log.tables[TABLE_TOTALS];
    size_t index = totals->length;

    if (index == COUNTERS_MAX)
        return COUNTERS_FULL;
    struct meaning *meanings =
        array_make_room(digest->meanings, index, &digest->meaning_capacity, sizeof *meanings);
    if (!meanings)
        return ENOMEM;
    digest->meanings = meanings;
    struct cell *seen = array_make_room(digest->seen, index, &digest->seen_capacity, sizeof *seen);
    if (!seen)
        return ENOMEM;
    digest->seen = seen;
    meanings[index] = meaning;
    digest->unknown_combinations += !meaning.is_known;
    return counters_add(totals, key, (struct amount){0}) ? 0 : ENOMEM;
}

/* `index` is ROW_NO_COLUMN for a combination that is neither in the schema nor to be kept. */
static int find_combination(struct digest *digest, const struct entry *entry, uint32_t *index)
{
    const struct counters *totals = &digest->log.tables[TABLE_TOTALS];
    char storage[ENTRY_COMBINATION_MAX_BYTES];
    struct buffer key = BUFFER_OVER(storage);

    entry_write_combination(entry, &key);
    const struct counter *found = counters_find(totals, buffer_text(&key));
    *index = (uint32_t)(found ? (size_t)(found - totals->entries) : totals->length);
    if (found)
        return 0;
    struct meaning meaning = meaning_of(digest->rules.schema, entry);
    if (meaning.is_known || (digest->unknown_combinations < MAX_UNKNOWN &&
                             !could_identify(buffer_text(&key), entry->run_id)))
        return add_combination(digest, buffer_text(&key), meaning);
    *index = ROW_NO_COLUMN;
    return 0;
}

/* Lines */

/* Moves what has come since the day changed into the log's figures. */
static int close_day(struct digest *digest)
{
    struct figures *log = &digest->log;
    size_t count = digest->seen_count;

    for (size_t i = 0; i < count; i++) {
        struct cell *cell = &digest->seen[i];
        struct meaning *meaning = &digest->meanings[cell->column];
        struct amount *total = &log->tables[TABLE_TOTALS].entries[cell->column].amount;
        cell->count = meaning->lines;
        count_up(&cell->count, meaning->summarised);
        count_up(&total->count, cell->count);
        total->lines += meaning->lines;
        meaning->lines = meaning->summarised = 0;
        if (meaning->is_known) {
            log->numbers[NUMBER_SESSIONS] = 1;
            presence_add(&digest->presence, digest->day, meaning->engaged != NO_VIEW);
        }
    }
    digest->seen_count = 0;
    if (count == 0 || digest->day == DATE_NONE || !(digest->rules.parts & FIGURES_DATES))
        return 0;
    struct timeline *timeline = &log->timelines[TIMELINE_TOTALS];
    if (timeline->cell_count + count > FIGURES_MAX_DATED)
        return COUNTERS_FULL;
    return timeline_add(timeline, digest->day, digest->seen, count) ? 0 : ENOMEM;
}

static int change_day(struct digest *digest, struct text time)
{
    int error = close_day(digest);

    digest->day = date_at_start(time);
    memset(digest->date, 0, sizeof digest->date);
    if (time.length >= DATE_BYTES)
        memcpy(digest->date, time.data, DATE_BYTES);
    return error;
}

static inline int follow_day(struct digest *digest, struct text time)
{
    bool same_day = !digest->follows_days ||
                    (time.length >= DATE_BYTES && memcmp(digest->date, time.data, DATE_BYTES) == 0);

    return same_day ? 0 : change_day(digest, time);
}

static inline struct meaning *count_line(struct digest *digest, uint32_t index)
{
    struct meaning *meaning = &digest->meanings[index];

    if (meaning->lines++ == 0)
        digest->seen[digest->seen_count++].column = index;
    return meaning;
}

static inline int count_event(struct digest *digest, uint32_t index, struct text time)
{
    int error = follow_day(digest, time);
    const struct meaning *meaning = count_line(digest, index);

    if (digest->follows_views && meaning->opened != NO_VIEW)
        path_go_to(&digest->path, (size_t)meaning->opened);
    passage_add(&digest->passage, &meaning->funnel_steps, digest->day);
    return error;
}

/* A summary has no order, so it passes no step of a funnel. */
static int count_summary(struct digest *digest, uint32_t index, const struct entry *entry)
{
    int error = follow_day(digest, entry->time);
    struct meaning *meaning = count_line(digest, index);

    count_up(&meaning->summarised, entry->count - 1);
    digest->log.numbers[NUMBER_COMPACTED] |= meaning->is_known;
    if (digest->follows_views && meaning->opened != NO_VIEW)
        path_break(&digest->path);
    return error;
}

/* `usual` is NULL unless the cache can take the line. */
static int parse_and_count(struct digest *digest, struct text line, const struct usual_line *usual)
{
    struct entry entry;
    uint32_t index = ROW_NO_COLUMN;
    enum entry_form form = entry_parse(&entry, line);
    int error = form == ENTRY_WELL_FORMED ? find_combination(digest, &entry, &index) : 0;

    if (error || index == ROW_NO_COLUMN) {
        digest->log.numbers[NUMBER_MALFORMED_LINES] += form != ENTRY_BLANK;
        return error;
    }
    if (entry.is_summary)
        return count_summary(digest, index, &entry);
    if (usual)
        line_cache_store(&digest->cache, usual, index);
    return count_event(digest, index, entry.time);
}

static int read_lines(struct digest *digest)
{
    int error = 0;

    for (struct text line; !error && reader_next(&digest->reader, &line);) {
        struct usual_line usual;
        uint32_t index;
        enum line_cache_result result = line_cache_find(&digest->cache, line, &usual, &index);
        if (result == LINE_CACHE_HIT)
            error = count_event(digest, index, usual.time);
        else
            error = parse_and_count(digest, line, result == LINE_CACHE_MISS ? &usual : NULL);
    }
    if (!error)
        digest->log.numbers[NUMBER_UNFINISHED_LINES] = reader_count_unfinished(&digest->reader);
    return error ? error : digest->reader.error;
}

/* The session */

static bool count_view(struct counters *table, const struct schema_role *role, int view,
                       uint64_t count)
{
    if (view == NO_VIEW || count == 0)
        return true;
    struct counter *counter =
        counters_add(table, role->field->values[view].name, (struct amount){.count = count});
    if (counter)
        counter->amount.sessions = 1;
    return counter != NULL;
}

static bool count_views(struct digest *digest)
{
    const struct schema_roles *roles = &digest->rules.schema->roles;
    struct counters *tables = digest->log.tables;

    digest->log.numbers[NUMBER_FOLLOWED] = digest->log.numbers[NUMBER_FOLLOWED_ENGAGEMENT] = 1;
    for (size_t i = 0; i < tables[TABLE_TOTALS].length; i++) {
        const struct meaning *meaning = &digest->meanings[i];
        uint64_t count = tables[TABLE_TOTALS].entries[i].amount.count;
        if (!count_view(&tables[TABLE_REACH], &roles->view_opened, meaning->opened, count) ||
            !count_view(&tables[TABLE_ENGAGEMENT], &roles->view_engaged, meaning->engaged, count))
            return false;
    }
    return path_finish(&digest->path, &digest->log);
}

static bool count_session(struct digest *digest, const struct visitor_days *note)
{
    struct figures *log = &digest->log;
    unsigned parts = digest->rules.parts;

    log->numbers[NUMBER_UNLINKED_VISITORS] =
        !digest->rules.links_visitors && !visitor_days_known(note);
    return presence_finish(&digest->presence, note, parts, log) &&
           (!digest->follows_views || count_views(digest)) &&
           (!(parts & FIGURES_DATES) || passage_finish(&digest->passage, log));
}

int digest_read(struct digest *digest, int fd, off_t size, const struct visitor_days *note)
{
    forget_log(digest);
    digest->log.numbers[NUMBER_LOGS] = 1;
    reader_start(&digest->reader, fd, size);
    int error = read_lines(digest);
    if (!error)
        error = close_day(digest);
    if (error || digest->log.numbers[NUMBER_SESSIONS] == 0)
        return error;
    return count_session(digest, note) ? 0 : ENOMEM;
}

static enum log_result read_once(struct digest *digest, struct log *log)
{
    struct visitor_days note;
    enum log_result result = log_open(log, LOG_READ);

    if (result != LOG_OK)
        return result;
    log_settle(log);
    log->error = note_read(log, &note);
    if (!log->error)
        log->error = digest_read(digest, log->fd, log->status.st_size, &note);
    log_close(log);
    return log->error ? LOG_FAILED : LOG_OK;
}

enum log_result digest_read_log(struct digest *digest, struct log *log)
{
    enum log_result result = read_once(digest, log);

    /* On NFS, a file that another host compacts is gone even for those who have it open. */
    return result == LOG_FAILED && log->error == ESTALE ? read_once(digest, log) : result;
}

const struct figures *digest_figures(const struct digest *digest)
{
    return &digest->log;
}

int digest_add_to(struct digest *digest, struct figures *figures, size_t *unknown_room)
{
    struct counters *totals = &digest->log.tables[TABLE_TOTALS];
    size_t room = *unknown_room;

    for (size_t i = 0; digest->unknown_combinations > 0 && i < totals->length; i++) {
        struct counter *total = &totals->entries[i];
        if (digest->meanings[i].is_known || total->amount.lines == 0 ||
            counters_find(&figures->tables[TABLE_TOTALS], total->key))
            continue;
        if (room > 0) {
            room--;
        } else {
            digest->log.numbers[NUMBER_MALFORMED_LINES] += total->amount.lines;
            total->amount = (struct amount){0};
        }
    }
    int error = figures_add(figures, &digest->log);
    if (!error)
        *unknown_room = room;
    return error;
}

const char *digest_error_text(int error)
{
    return error == COUNTERS_FULL ? figures_limit_text() : log_error_text(error);
}

void digest_free(struct digest *digest)
{
    if (!digest)
        return;
    figures_free(&digest->log);
    free(digest->meanings);
    free(digest->seen);
    path_free(&digest->path);
    free(digest);
}
