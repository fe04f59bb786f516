/* Tells the files that a root keeps for itself from those that an operator may put beside them. */
#pragma once

#include <stdbool.h>

/*
 * Whether `path` names a log, the ledger, a marker or a hidden file, in a directory that usagelog
 * uses. The file need not exist yet. That directory is `root_path`, which may be NULL, or any
 * other that holds a log or the ledger's working files.
 */
bool own_files_include(const char *path, const char *root_path);
