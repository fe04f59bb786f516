#include "schema/schema_starter.h"

#include <string.h>

#define PLACEHOLDER "@SERVICE@"

static const char starter[] = {
#include "schema/starter.json.inc"
};

void schema_starter_print(FILE *out, const char *service)
{
    const char *place = strstr(starter, PLACEHOLDER);

    fprintf(out, "%.*s%s%s", (int)(place - starter), starter, service, place + strlen(PLACEHOLDER));
}
