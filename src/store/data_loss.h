/*
 * How usagelog notices that a hosted root has lost the data that it had before. Totals that fell
 * without a word would look like a quiet site, or like a counter that was reset. There are three
 * cases, and each needs its own evidence:
 *
 *   1. The root directory is missing. Only a local install ever makes its root, so every reading of
 *      a hosted one fails.
 *
 *   2. The root is there, but has no log and no ledger. That is a new site, or the mount point of a
 *      volume that is not mounted. Nothing in the root can tell the two apart, so the evidence has
 *      to be outside it: a command with --output looks at the file that it is about to replace, and
 *      fails if that file has figures. The file's own content is the only record that also exists
 *      for files that earlier releases wrote. cli/previous_output.h does this.
 *
 *   3. The root is there, but its ledger has been deleted. Two empty files in the root record that,
 *      and the functions below keep them:
 *
 *        .ledger.made   Made once the root has a ledger. If this file is there and the ledger is
 *                       not, the ledger is missing.
 *        .ledger.lost   Reclaim has to go on even then, or the quota would fill. Before it starts a
 *                       new ledger, it renames .ledger.made to this, so that the loss stays known.
 *
 *      `usagelog status` reports either state until the operator removes the file.
 */
#pragma once

#include "store/root.h"

#define DATA_LOSS_MADE_NAME ".ledger.made"
#define DATA_LOSS_LOST_NAME ".ledger.lost"

enum data_loss {
    DATA_LOSS_NONE,
    DATA_LOSS_LEDGER_MISSING,  /* the root has had a ledger, and has none now */
    DATA_LOSS_LEDGER_REPLACED, /* a new ledger was started while the old one was missing */
};

enum data_loss data_loss_find(const struct root *root);

/* Makes .ledger.made if the root has a ledger. If the disk is full, a later call makes it. */
void data_loss_remember_ledger(const struct root *root);

/* Call it before saving a ledger. If the old one is missing, it warns and makes .ledger.lost. */
void data_loss_record_missing_ledger(const struct root *root);
