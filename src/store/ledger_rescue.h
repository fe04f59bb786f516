/*
 * The rescued form of ledger format 1, which earlier releases wrote on a full disk and which is
 * only read now. Such a file is a reclaimed log with the compressed ledger after its lines.
 */
#pragma once

#include "base/file.h"

/* Gives the text of a ledger saved that way. False if `fd` is no such file, or a damaged one. */
MUST_CHECK bool ledger_rescue_load(int fd, struct file_content *ledger);

/* Erases the log's lines from such a file, and gives their room back to the volume. */
void ledger_rescue_erase_lines(int fd);
