/*
 * The input is a schema file. If it is refused, there must be a message. Otherwise a diff with
 * itself must find no change, and every code generator must succeed on it.
 */
#include "events/schema_file.h"
#include "fuzz/fuzz.h"
#include "schema/generate/generate.h"
#include "schema/schema_diff.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    struct schema schema;
    struct problem problem = {0};

    if (!nowhere)
        nowhere = fopen("/dev/null", "w");
    if (!schema_file_parse(&schema, FUZZ_TEXT(data, size), &problem)) {
        FUZZ_REQUIRE(problem.text[0] != '\0');
        return 0;
    }
    FUZZ_REQUIRE(schema_diff_print(nowhere, &schema, &schema).changes == 0);
    FUZZ_REQUIRE(generate_c(nowhere, &schema) && generate_python(nowhere, &schema) &&
                 generate_typescript(nowhere, &schema) && generate_markdown(nowhere, &schema));
    schema_free(&schema);
    return 0;
}
