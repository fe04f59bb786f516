/* Whether the text of an earlier --output file has any figures. One function for each form. */
#pragma once

#include "base/text.h"

typedef bool earlier_judge(struct text text);

/* Of counts and history. `format` is the name of one of their formats, in lower case. */
earlier_judge *earlier_judge_for(const char *format);

earlier_judge earlier_snapshot_has_figures, earlier_report_has_figures;
