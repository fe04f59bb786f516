/* The command schema: init, check, diff, gen and import. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sysexits.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/workspace.h"
#include "events/schema_file.h"
#include "schema/generate/generate.h"
#include "schema/schema_clashes.h"
#include "schema/schema_diff.h"
#include "schema/schema_import.h"
#include "schema/schema_page.h"
#include "schema/schema_starter.h"

enum { OPTION_OUTPUT };

static const struct {
    const char *name;
    generator *generate;
} targets[] = {
    {"c", generate_c},
    {"python", generate_python},
    {"typescript", generate_typescript},
    {"markdown", generate_markdown},
};

static int refuse(const char *expected)
{
    diag_error("expected %s; see usagelog schema --help", expected);
    return EX_USAGE;
}

static bool load(struct schema *schema, const char *path)
{
    struct problem problem;

    if (schema_file_load(schema, path, &problem))
        return true;
    diag_error("%s", problem.text);
    return false;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static int init(const char *service, const char *path)
{
    struct output output;
    struct stat existing;

    if (!schema_is_service(text_from(service)))
        return refuse(SCHEMA_SERVICE_RULE ", such as my-app");
    if (path && stat(path, &existing) == 0 && S_ISREG(existing.st_mode) && existing.st_size > 0) {
        diag_error("%s exists, and init replaces no file; remove it, or give another name", path);
        return EX_CANTCREAT;
    }
    int status = output_open(&output, path, NULL);
    if (status != EX_OK)
        return status;
    schema_starter_print(output.stream, service);
    return output_commit(&output);
}

static int check(const char *path)
{
    struct schema schema;
    size_t exported = 0;

    if (!load(&schema, path))
        return EX_CONFIG;
    schema_clashes_warn(&schema);
    for (size_t i = 0; i < schema.event_count; i++)
        exported += schema.events[i].exported;
    printf("%s is valid: %zu event%s of %s, %zu exported.\n", path, schema.event_count,
           plural(schema.event_count), schema.service.data, exported);
    schema_free(&schema);
    return EX_OK;
}

static int print_diff(const struct schema *old, const struct schema *new)
{
    struct schema_diff diff = schema_diff_print(stdout, old, new);

    printf("%zu change%s: %zu breaking, %zu widening.\n", diff.changes, plural(diff.changes),
           diff.breaking, diff.widening);
    return diff.breaking > 0 ? EX_DATAERR : EX_OK;
}

static int diff(const char *old_path, const char *new_path)
{
    struct schema old = {0};
    struct schema new = {0};
    int status = load(&old, old_path) && load(&new, new_path) ? print_diff(&old, &new) : EX_CONFIG;

    schema_free(&old);
    schema_free(&new);
    return status;
}

static int write_generated(generator *generate, const struct schema *schema, const char *path)
{
    struct output output;
    int status = output_open(&output, path, NULL);

    if (status != EX_OK)
        return status;
    if (generate(output.stream, schema))
        return output_commit(&output);
    diag_error("out of memory");
    output_discard(&output);
    return EX_OSERR;
}

static int generate(const struct invocation *invocation, const char *path)
{
    struct text wanted = text_from(invocation->operands[1]);
    struct schema schema;
    size_t i = 0;

    while (i < COUNT_OF(targets) && !text_equals_any_case(wanted, text_from(targets[i].name)))
        i++;
    if (i == COUNT_OF(targets))
        return refuse("the target c, python, typescript or markdown");
    if (!load(&schema, path))
        return EX_CONFIG;
    int status = write_generated(targets[i].generate, &schema, invocation->options[OPTION_OUTPUT]);
    schema_free(&schema);
    return status;
}

static int read_page(json_t **page, const char *path)
{
    struct file_content content;
    struct problem problem;
    int error = file_read(AT_FDCWD, path, 0, SCHEMA_PAGE_MAX_BYTES, &content);

    if (error) {
        diag_error("cannot read the page %s: %s", path, strerror(error));
        return EX_NOINPUT;
    }
    *page = schema_page_parse(file_content_text(&content), &problem);
    file_content_free(&content);
    if (!*page)
        diag_error("%s is not the page of events: %s", path, problem.text);
    return *page ? EX_OK : EX_DATAERR;
}

/* Nothing is written unless the pool would load it. */
static int write_merged(struct text merged, const char *path)
{
    struct schema schema;
    struct problem problem = {.text = "it is too large"};
    struct output output;

    if (merged.length > SCHEMA_FILE_MAX_BYTES || !schema_file_parse(&schema, merged, &problem)) {
        diag_error("nothing is imported, as the result is no valid schema: %s", problem.text);
        return EX_DATAERR;
    }
    schema_clashes_warn(&schema);
    schema_free(&schema);
    int status = output_open(&output, path, NULL);
    if (status != EX_OK)
        return status;
    fwrite(merged.data, 1, merged.length, output.stream);
    return output_commit(&output);
}

static int merge(struct text source, const struct schema *schema, json_t *page, const char *path)
{
    struct schema_import counts = {0};
    char *merged = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&merged, &length);
    int status = EX_OSERR;

    if (stream)
        counts = schema_import_print(stream, source, schema, page);
    if (stream && fclose(stream) == 0)
        status = write_merged((struct text){merged, length}, path);
    else
        diag_error("out of memory");
    free(merged);
    if (status != EX_OK)
        return status;
    diag_info("%zu added, %zu left out, %zu no longer on the page", counts.added, counts.left_out,
              counts.missing);
    if (counts.widening > 0)
        diag_warning("the export widens by %zu value%s, which needs a privacy review",
                     counts.widening, plural(counts.widening));
    return EX_OK;
}

static int import(const struct invocation *invocation, const char *path)
{
    struct file_content source;
    struct schema schema = {0};
    struct problem problem;
    json_t *page = NULL;
    int status = EX_CONFIG;

    if (schema_file_read(&source, path, &problem) &&
        schema_file_parse(&schema, file_content_text(&source), &problem))
        status = read_page(&page, invocation->operands[1]);
    else
        diag_error("schema %s: %s", path, problem.text);
    if (page)
        status =
            merge(file_content_text(&source), &schema, page, invocation->options[OPTION_OUTPUT]);
    json_decref(page);
    schema_free(&schema);
    file_content_free(&source);
    return status;
}

static bool is_call(const struct invocation *invocation, const char *action, size_t operands)
{
    return invocation->operand_count == operands + 1 &&
           strcmp(invocation->operands[0], action) == 0;
}

static int use_own_schema(struct workspace *workspace, const struct invocation *invocation)
{
    const char *path = workspace->settings.schema_path;

    if (is_call(invocation, "check", 0))
        return check(path);
    return is_call(invocation, "gen", 1) ? generate(invocation, path) : import(invocation, path);
}

/* If all its files are named, it reads no settings, so that it works in a build on any machine. */
static int run(const struct invocation *invocation)
{
    char **operands = invocation->operands;

    if (is_call(invocation, "gen", 1) || is_call(invocation, "import", 1))
        return workspace_run(invocation, WORKSPACE_SETTINGS, use_own_schema);
    if (is_call(invocation, "gen", 2))
        return generate(invocation, operands[2]);
    if (is_call(invocation, "import", 2))
        return import(invocation, operands[2]);
    if (is_call(invocation, "init", 1))
        return init(operands[1], invocation->options[OPTION_OUTPUT]);
    if (invocation->options[OPTION_OUTPUT])
        return refuse("init NAME, gen TARGET [FILE] or import PAGE [FILE] with --output");
    if (is_call(invocation, "check", 0))
        return workspace_run(invocation, WORKSPACE_SETTINGS, use_own_schema);
    if (is_call(invocation, "check", 1))
        return check(operands[1]);
    if (is_call(invocation, "diff", 2))
        return diff(operands[1], operands[2]);
    return refuse("init NAME, check [FILE], diff OLD NEW, gen TARGET [FILE] or import PAGE [FILE]");
}

const struct command schema_command = {
    .name = "schema",
    .operands = "init NAME | check [FILE] | diff OLD NEW | "
                "gen c|python|typescript|markdown [FILE] | import PAGE [FILE]",
    .summary = "Start, check, compare or extend a schema, or generate code",
    .description =
        "FILE is USAGE_SCHEMA unless it is given. A bad schema exits 78, with the place and the "
        "cause.\n"
        "`init` writes a small schema for the app NAME, with views, a feature, a number and a "
        "funnel. It replaces no file.\n"
        "`check` validates, and warns of names that clash in Prometheus. `diff` lists what "
        "changed, marks what widens the export, and "
        "exits 65 if NEW would drop or change the counts of lines written under OLD.\n"
        "`gen` writes a C header, a Python module, the browser client's types or a page of "
        "documentation. In the code, a wrong event or value fails to compile or type-check.\n"
        "`import` prints the schema with the events, fields and values that PAGE adds, where PAGE "
        "is the "
        "visualizer's docs/src/event-logging.md. It removes nothing, lists the differences on "
        "standard error, and exits 65 if PAGE is no such page.",
    .options = {[OPTION_OUTPUT] = OUTPUT_OPTION},
    .examples = "usagelog schema init my-app --output events.json\n"
                "usagelog schema check events.json\n"
                "usagelog schema diff events.json events.new.json\n"
                "usagelog schema gen c events.json --output usage_events.h\n"
                "usagelog schema gen typescript --output usagelog-client.d.ts\n"
                "usagelog schema import event-logging.md --output events.new.json",
    .run = run,
};
