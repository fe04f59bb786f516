#include "cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sysexits.h>

#include "base/diag.h"
#include "base/file.h"

int output_open(struct output *output, const char *path)
{
    struct stat existing;

    *output = (struct output){.path = path};
    if (path && stat(path, &existing) == 0 && !S_ISREG(existing.st_mode)) {
        diag_error("cannot replace %s: it is not a regular file", path);
        return EX_CANTCREAT;
    }
    output->stream = path ? open_memstream(&output->data, &output->length) : stdout;
    if (output->stream)
        return EX_OK;
    diag_error("out of memory");
    return EX_OSERR;
}

int output_commit(struct output *output)
{
    if (!output->path)
        return EX_OK; /* main checks standard output, once for every command */

    bool complete = !ferror(output->stream);
    int error = fclose(output->stream) == 0 && complete ? 0 : ENOMEM;
    if (!error)
        error =
            file_replace(AT_FDCWD, output->path, (struct text){output->data, output->length}, 0644);
    free(output->data);
    if (error)
        diag_error("cannot write %s: %s", output->path, strerror(error));
    return error ? EX_CANTCREAT : EX_OK;
}

void output_discard(struct output *output)
{
    if (output->path)
        fclose(output->stream);
    free(output->data);
}
