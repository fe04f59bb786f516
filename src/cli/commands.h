/* Every command of `usagelog`. */
#pragma once

#include "cli/command.h"

extern const struct command compact_command;
extern const struct command counts_command;
extern const struct command reclaim_command;
extern const struct command devices_command;
extern const struct command digest_command;
extern const struct command disable_command;
extern const struct command enable_command;
extern const struct command forget_command;
extern const struct command history_command;
extern const struct command keygen_command;
extern const struct command maintain_command;
extern const struct command ping_command;
extern const struct command push_command;
extern const struct command report_command;
extern const struct command record_command;
extern const struct command routes_command;
extern const struct command schema_command;
extern const struct command snapshot_command;
extern const struct command status_command;

/* In the order of --help, and ended by NULL. */
extern const struct command *const commands[];
