/* The command schema: check, diff and gen. */
#include <sysexits.h>

#include "base/diag.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/workspace.h"
#include "client/generate/generate.h"
#include "client/schema_diff.h"
#include "events/schema_file.h"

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

static int check(const char *path)
{
    struct schema schema;
    size_t exported = 0;

    if (!load(&schema, path))
        return EX_CONFIG;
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
    int status = output_open(&output, path);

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

static bool is_call(const struct invocation *invocation, const char *action, size_t operands)
{
    return invocation->operand_count == operands + 1 &&
           strcmp(invocation->operands[0], action) == 0;
}

static int use_own_schema(struct workspace *workspace, const struct invocation *invocation)
{
    const char *path = workspace->settings.schema_path;

    return is_call(invocation, "check", 0) ? check(path) : generate(invocation, path);
}

/* Given its files it reads no settings, so that a build works whatever the machine has. */
static int run(const struct invocation *invocation)
{
    char **operands = invocation->operands;

    if (invocation->options[OPTION_OUTPUT] && !is_call(invocation, "gen", 1) &&
        !is_call(invocation, "gen", 2))
        return refuse("gen TARGET [FILE] with --output");
    if (is_call(invocation, "check", 0) || is_call(invocation, "gen", 1))
        return workspace_run(invocation, WORKSPACE_SETTINGS, use_own_schema);
    if (is_call(invocation, "check", 1))
        return check(operands[1]);
    if (is_call(invocation, "gen", 2))
        return generate(invocation, operands[2]);
    if (is_call(invocation, "diff", 2))
        return diff(operands[1], operands[2]);
    return refuse("check [FILE], diff OLD NEW or gen TARGET [FILE]");
}

const struct command schema_command = {
    .name = "schema",
    .operands = "check [FILE] | diff OLD NEW | gen c|python|typescript|markdown [FILE]",
    .summary = "Check or compare schemas, or generate code from one",
    .description =
        "FILE is USAGE_SCHEMA unless it is given. A bad schema exits 78, with the place and the "
        "cause.\n"
        "`check` only validates. `diff` lists what changed, marks what widens the export, and "
        "exits 65 if NEW would make lines written under OLD malformed.\n"
        "`gen` writes a C header, a Python module, the browser client's types or a page of "
        "documentation. In the code, a wrong event or value fails to compile or type-check.",
    .options = {[OPTION_OUTPUT] = OUTPUT_OPTION},
    .examples = "usagelog schema check events.json\n"
                "usagelog schema diff events.json events.new.json\n"
                "usagelog schema gen c events.json --output usage_events.h\n"
                "usagelog schema gen typescript --output usagelog-client.d.ts",
    .run = run,
};
