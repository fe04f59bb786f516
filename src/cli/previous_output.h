/*
 * Whether the file that --output is about to replace has any figures in it. If it has, and the root
 * is now empty, the volume is most likely not mounted: see store/data_loss.h.
 */
#pragma once

#include "cli/output.h"

/*
 * `format` is what the command writes: "table", "csv", "json" or "prometheus" for counts and
 * history, or else "snapshot", "report" or "digest". False if there is no such file to read.
 */
bool previous_output_has_figures(const struct output *output, const char *format);
