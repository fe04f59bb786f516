#include "unit/support.h"

#include "base/buffer.h"
#include "events/feature.h"
#include "events/schema_file.h"

/* Schemas are spelled with ' for ", and each macro wraps its argument in a minimal schema. */
#define TOP(members) "{'schema_version':1,'service':'my-app'," members "}"
#define EVENT(body) TOP("'events':{'e':" body "}")
#define FIELDS(fields) EVENT("{'origin':'server','fields':{" fields "}}")
#define FIELD(members) FIELDS("'f':{" members "}")
#define REPORT(report)                                                                             \
    TOP("'events':{'e':{'origin':'server','fields':{'f':{'values':['a']},'g':{'values':['a']},"    \
        "'v':{'shape':'release'}}}},'report':" report)

enum { SOURCE_BYTES = 64 * 1024 };

static bool parse(struct schema *schema, const char *spelled, struct problem *problem)
{
    static char source[SOURCE_BYTES];

    assert_true(text_copy(text_from(spelled), source, sizeof source));
    for (char *quote = source; (quote = strchr(quote, '\''));)
        *quote = '"';
    return schema_file_parse(schema, text_from(source), problem);
}

static void assert_refused(const char *spelled, const char *start)
{
    struct schema schema;
    struct problem problem;

    if (parse(&schema, spelled, &problem))
        fail_msg("accepted %s", spelled);
    problem.text[strlen(start)] = '\0';
    assert_string_equal(problem.text, start);
    assert_null(schema.events);
}

static void assert_accepted(const char *spelled)
{
    struct schema schema;
    struct problem problem;

    if (!parse(&schema, spelled, &problem))
        fail_msg("%s", problem.text);
    schema_free(&schema);
}

TEST(a_bad_document_is_refused)
{
    assert_refused("", "line 1, column 0: ");
    assert_refused("{\n'events': {},\n}", "line 3, column 1: ");
    assert_refused("{'events':1,'events':2}", "line 1, column 20: duplicate object key");
    assert_refused("[]", "expected an object");
    assert_refused(TOP("'evnts':{}"), "unknown key \"evnts\"; the keys are schema_version, ");
    assert_refused(TOP("'description':1"), "description: expected a string");
    assert_refused("{}", "schema_version: expected the number 1");
    assert_refused("{'schema_version':2}", "schema_version: expected the number 1");
    assert_refused("{'schema_version':1.5}", "schema_version: expected the number 1");
    assert_refused("{'schema_version':1}", "service: expected a name");
    assert_refused("{'schema_version':1.0}", "service: expected a name");
    assert_refused("{'schema_version':1,'service':'my app'}", "service: expected a name");
    assert_refused("{'schema_version':1,'service':'1app'}", "service: expected a name");
    assert_refused(TOP("'events':{}"), "events: expected an object with 1 to 1024 events");
    assert_refused(TOP("'events':['e']"), "events: expected an object");
}

TEST(a_bad_event_is_refused)
{
    assert_refused(TOP("'events':{'Play':{}}"), "events.Play: a name must match");
    assert_refused(TOP("'events':{'':{}}"), "events.: a name must match");
    assert_refused(TOP("'events':{'_e':{}}"), "events._e: a name must match");
    assert_refused(EVENT("[]"), "events.e: expected an object");
    assert_refused(EVENT("{'localonly':true}"), "events.e: unknown key \"localonly\"");
    assert_refused(EVENT("{'fields':{}}"), "events.e: origin: expected client or server");
    assert_refused(EVENT("{'origin':'browser'}"), "events.e: origin: expected client or server");
    assert_refused(EVENT("{'origin':'client','description':[]}"), "events.e: description: ");
    assert_refused(EVENT("{'origin':'client','export':'true'}"),
                   "events.e: export: expected true or false");
    assert_refused(EVENT("{'origin':'client','local_only':1}"),
                   "events.e: local_only: expected true or false");
    assert_refused(EVENT("{'origin':'client'}"), "events.e: fields: expected an object");
}

TEST(a_bad_field_is_refused)
{
    assert_refused(FIELDS("'a-b':{}"), "events.e: fields.a-b: a name must match");
    assert_refused(FIELDS("'f':['a']"), "events.e: fields.f: expected an object");
    assert_refused(FIELD("'retried':[]"), "events.e: fields.f: unknown key \"retried\"");
    assert_refused(FIELD("'description':null"), "events.e: fields.f: description: ");
    assert_refused(FIELD(""), "events.e: fields.f: expected either values, buckets or a shape");
    assert_refused(FIELD("'values':['a'],'shape':'release'"),
                   "events.e: fields.f: expected either");
    assert_refused(FIELD("'shape':'text'"), "events.e: fields.f: shape: expected release or");
    assert_refused(EVENT("{'origin':'client','fields':{'f':{'shape':'release'}}}"),
                   "events.e: fields.f: a client event cannot have a shape");
}

TEST(a_reserved_field_is_refused)
{
#define ASSERT_RESERVED(name)                                                                      \
    assert_refused(FIELDS("'" name "':{'values':['a']}"),                                          \
                   "events.e: fields." name ": this name is reserved")
    ASSERT_RESERVED("ts");
    ASSERT_RESERVED("event");
    ASSERT_RESERVED("schema_version");
    ASSERT_RESERVED("run_id");
    ASSERT_RESERVED("count");
    ASSERT_RESERVED("machine_id");
}

TEST(a_bad_value_is_refused)
{
#define AT "events.e: fields.f: "
    assert_refused(FIELD("'values':[]"), AT "values: expected a list of 1 to 1024 strings");
    assert_refused(FIELD("'values':'a'"), AT "values: expected a list");
    assert_refused(FIELD("'values':['a','b c']"), AT "values: item 2 (\"b c\") must be a string");
    assert_refused(FIELD("'values':['a=b']"), AT "values: item 1 (\"a=b\")");
    assert_refused(FIELD("'values':['']"), AT "values: item 1 ");
    assert_refused(FIELD("'values':[7]"), AT "values: item 1 ");
    assert_refused(FIELD("'values':['a','a']"), AT "values: \"a\" is listed twice");
    assert_refused(FIELD("'values':['a'],'retired':'a'"), AT "retired: expected a list");
    assert_refused(FIELD("'values':['a'],'retired':['b']"), AT "retired: \"b\" is not among");
    assert_refused(FIELD("'values':['a'],'local_only':true"), AT "local_only: expected a list");
    assert_refused(FIELD("'values':['a'],'local_only':['A']"), AT "local_only: \"A\" is not among");
    assert_refused(FIELD("'shape':'release','retired':['1.0']"), AT "retired: \"1.0\" is not");
}

TEST(a_bad_default_is_refused)
{
    assert_refused(FIELD("'values':['a'],'default':'b'"), AT "default: \"b\" is not among");
    assert_refused(FIELD("'values':['a'],'default':''"), AT "default: \"\" is not among");
    assert_refused(FIELD("'values':['a'],'default':null"), AT "default: expected one of");
    assert_refused(FIELD("'values':['a'],'default':'a','retired':['a']"), AT "default: \"a\" can");
    assert_refused(FIELD("'values':['a'],'default':'a','local_only':['a']"), AT "default: \"a\" c");
    assert_refused(FIELD("'shape':'release','default':'1'"), AT "default: \"1\" is not among");
    assert_refused(FIELD("'buckets':[5],'default':3"), AT "default: expected one of");
    assert_accepted(FIELD("'shape':'release','default':'unknown'"));
    assert_accepted(FIELD("'buckets':[5],'default':'0-5'"));
}

TEST(bad_buckets_are_refused)
{
#define ONE_TO_32                                                                                  \
    "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31,32"
    assert_accepted(FIELD("'buckets':[" ONE_TO_32 "],'unit':'MiB/s'"));
    assert_accepted(FIELD("'buckets':[1e3,9007199254740990,9007199254740991]"));
    assert_refused(FIELD("'buckets':[" ONE_TO_32 ",33]"), AT "buckets: expected a list of 1 to 32");
    assert_refused(FIELD("'buckets':[]"), AT "buckets: expected a list of 1 to 32");
    assert_refused(FIELD("'buckets':5"), AT "buckets: expected a list of 1 to 32");
    assert_refused(FIELD("'buckets':[0,5]"), AT "buckets: item 1 must be a whole number");
    assert_refused(FIELD("'buckets':[-1]"), AT "buckets: item 1 must be a whole number");
    assert_refused(FIELD("'buckets':[1,2.5]"), AT "buckets: item 2 must be a whole number");
    assert_refused(FIELD("'buckets':['5']"), AT "buckets: item 1 must be a whole number");
    assert_refused(FIELD("'buckets':[9007199254740992]"), AT "buckets: item 1 must be a whole");
    assert_refused(FIELD("'buckets':[5,5]"), AT "buckets: item 2 must be greater");
    assert_refused(FIELD("'buckets':[5],'values':['a']"), AT "expected either");
    assert_refused(FIELD("'buckets':[5],'unit':7"), AT "unit: expected one line");
    assert_refused(FIELD("'buckets':[5],'unit':'a\\nb'"), AT "unit: expected one line");
    assert_refused(FIELD("'values':['a'],'unit':'ms'"), AT "unit: only a field with buckets");
}

TEST(a_bad_report_is_refused)
{
    assert_refused(REPORT("[]"), "report: expected an object");
    assert_refused(REPORT("{'tabs':{}}"), "report: unknown key \"tabs\"");
    assert_refused(REPORT("{'views':{'open':'e'}}"), "report: views: unknown key \"open\"");
    assert_refused(REPORT("{'views':{'opened':'e','engaged':'x','field':'f'}}"),
                   "report: views: engaged: \"x\" is not an event");
    assert_refused(REPORT("{'views':{'opened':'e','engaged':'e','field':'v'}}"),
                   "report: views: field: e has no field \"v\" with a list of values");
    assert_refused(REPORT("{'loads':{'loaded':'e','failed':'e','kind':'f','source':'g'}}"),
                   "report: loads: reason: expected the name of a field");
    assert_refused(REPORT("{'views':{'field':'f'}}"),
                   "report: views: opened: expected the name of an event");
    assert_refused(REPORT("{'features':['e']}"), "report: features: expected an object");
    assert_refused(REPORT("{'features':{'x':null}}"), "report: features: \"x\" is not an event");
    assert_refused(REPORT("{'features':{'e':'e'}}"), "report: features: e: expected null, or a");
    assert_refused(REPORT("{'features':{'e':{'event':'e','fields':{'f':['b']}}}}"),
                   "report: features: e: fields: f: \"b\" is not among");
}

TEST(views_need_no_engagement)
{
    assert_accepted(REPORT("{'views':{'opened':'e','field':'f'}}"));
    assert_accepted(REPORT("{'views':{'opened':'e','engaged':null,'field':'f'}}"));
}

/*
 * Returns `around` with its * replaced by a list of `count` items. Each item is `before` and a
 * number, in quotes, followed by `after`.
 */
static const char *repeat(const char *around, const char *before, const char *after, int count)
{
    static char storage[SOURCE_BYTES];
    struct buffer text = BUFFER_OVER(storage);
    const char *star = strchr(around, '*');

    buffer_add(&text, text_between(around, star));
    for (int i = 0; i < count; i++)
        buffer_printf(&text, "%s'%s%d'%s", i > 0 ? "," : "", before, i, after);
    buffer_add(&text, (struct text){star + 1, strlen(star)});
    assert_false(text.overflowed);
    return storage;
}

TEST(each_bound_is_exact)
{
#define SIXTY_THREE "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
    const char *event = ":{'origin':'client','fields':{}}";
    const char *field = ":{'values':['a']}";

    assert_accepted(repeat(TOP("'events':{*}"), "e", event, 1024));
    assert_refused(repeat(TOP("'events':{*}"), "e", event, 1025), "events: expected");
    assert_accepted(repeat(FIELDS("*"), "f", field, 16));
    assert_refused(repeat(FIELDS("*"), "f", field, 17), "events.e: fields: expected");
    assert_accepted(repeat(FIELD("'values':[*]"), "", "", 1024));
    assert_refused(repeat(FIELD("'values':[*]"), "", "", 1025), AT "values: expected");
    assert_accepted(repeat(FIELDS("*"), SIXTY_THREE, field, 1));
    assert_refused(repeat(FIELDS("*"), SIXTY_THREE "a", field, 1),
                   "events.e: fields." SIXTY_THREE "a0: a name must match");
    assert_accepted(FIELD("'values':['" SIXTY_THREE SIXTY_THREE "aa']"));
    assert_refused(FIELD("'values':['" SIXTY_THREE SIXTY_THREE "aaa']"), AT "values: item 1");
}

TEST(an_untidy_file_is_read_in_full)
{
    struct schema schema;
    struct problem problem;

    assert_true(parse(&schema,
                      "\xef\xbb\xbf" EVENT("{\r\n'origin':' Server ','export':true,'fields':{\r\n"
                                           "'z':{'values':['a','b'],'retired':['a'],"
                                           "'local_only':['b']},'v':{'shape':'MAJOR_MINOR'}}}"),
                      &problem));
    const struct schema_event *event = &schema.events[0];
    const struct schema_value *values = event->fields[0].values;
    assert_true(event->origin == ORIGIN_SERVER && event->exported && !event->local_only);
    assert_text_equal(event->fields[0].name, "z");
    assert_true(values[0].retired && !values[0].local_only);
    assert_true(!values[1].retired && values[1].local_only);
    assert_int_equal(event->fields[1].shape, SHAPE_MAJOR_MINOR);
    assert_null(schema.roles.view_opened.event);
    schema_free(&schema);
}

TEST(the_shipped_schema_feeds_the_report)
{
    struct schema schema;

    support_load_schema(&schema);
    assert_text_equal(schema.roles.view_engaged.event->name, "view_engaged");
    assert_text_equal(schema.roles.loaded_source.field->name, "source");
    assert_text_equal(schema.roles.failed_reason.field->name, "reason_class");
    assert_int_equal(schema.feature_count, 10);
    assert_text_equal(schema.features[0].event->name, "perf_chart_viewed");
    assert_text_equal(schema.features[0].against.event->name, "report_loaded");
    assert_null(schema.features[9].against.event);
    schema_free(&schema);
}

TEST(a_file_that_cannot_be_read_is_named)
{
    struct schema schema;
    struct problem problem;

    assert_false(schema_file_load(&schema, "absent.json", &problem));
    assert_string_equal(problem.text,
                        "schema absent.json: cannot read it: No such file or directory");
    support_write_file("list.json", "[]");
    assert_false(schema_file_load(&schema, "list.json", &problem));
    assert_string_equal(problem.text, "schema list.json: expected an object");
    assert_false(schema_file_parse(&schema, TEXT("\xff\xfe{\0}\0"), &problem));
    assert_contains(problem.text, "save it as UTF-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_document_is_refused),
        cmocka_unit_test(a_bad_event_is_refused),
        cmocka_unit_test(a_bad_field_is_refused),
        cmocka_unit_test(a_reserved_field_is_refused),
        cmocka_unit_test(a_bad_value_is_refused),
        cmocka_unit_test(a_bad_default_is_refused),
        cmocka_unit_test(bad_buckets_are_refused),
        cmocka_unit_test(a_bad_report_is_refused),
        cmocka_unit_test(views_need_no_engagement),
        cmocka_unit_test(each_bound_is_exact),
        cmocka_unit_test(an_untidy_file_is_read_in_full),
        cmocka_unit_test(the_shipped_schema_feeds_the_report),
        scratch_test(a_file_that_cannot_be_read_is_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
