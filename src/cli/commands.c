#include "cli/commands.h"

// clang-format off
const struct command *const commands[] = {
    &disable_command,
    &enable_command,
    &keygen_command,
    NULL,
};
// clang-format on
