#include "cli/commands.h"

// clang-format off
const struct command *const commands[] = {
    &ping_command,
    &status_command,
    &counts_command,
    &history_command,
    &reclaim_command,
    &compact_command,
    &maintain_command,
    &forget_command,
    &report_command,
    &digest_command,
    &snapshot_command,
    &record_command,
    &push_command,
    &schema_command,
    &disable_command,
    &enable_command,
    &keygen_command,
    &routes_command,
    &devices_command,
    NULL,
};
// clang-format on
