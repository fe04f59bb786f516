/*
 * Saves a ledger on a disk that has no room at all and no spare, as when it filled up before the
 * first reclaim. A file's last block is rarely used to its end, so the ledger is compressed into
 * what is left of that of a log which it includes, and that file becomes the ledger. Until the
 * rename, the addition is only an unfinished line.
 */
#pragma once

#include "base/file.h"
#include "store/log_list.h"

/* Tries each of the taken logs in `hosts`. Returns 0 or an errno value: ENOSPC if none has room. */
MUST_CHECK int ledger_rescue_save(const struct root *root, const struct log_list *hosts,
                                  struct text ledger);

/* Gives the text of a ledger saved that way. False if `fd` is no such file, or a damaged one. */
MUST_CHECK bool ledger_rescue_load(int fd, struct file_content *ledger);

/* Erases the log's lines from such a file, and gives their room back to the volume. */
void ledger_rescue_erase_lines(int fd);
