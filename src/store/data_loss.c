#include "store/data_loss.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/diag.h"

enum data_loss data_loss_find(const struct root *root)
{
    if (root_has_entry(root, DATA_LOSS_MADE_NAME) && !root_has_entry(root, ROOT_LEDGER_NAME))
        return DATA_LOSS_LEDGER_MISSING;
    return root_has_entry(root, DATA_LOSS_LOST_NAME) ? DATA_LOSS_LEDGER_REPLACED : DATA_LOSS_NONE;
}

void data_loss_remember_ledger(const struct root *root)
{
    if (!root_has_entry(root, ROOT_LEDGER_NAME) || root_has_entry(root, DATA_LOSS_MADE_NAME))
        return;
    int fd = root_open_own(root, root->fd, DATA_LOSS_MADE_NAME, O_WRONLY);
    if (fd >= 0)
        close(fd);
}

void data_loss_record_missing_ledger(const struct root *root)
{
    if (data_loss_find(root) != DATA_LOSS_LEDGER_MISSING)
        return;
    diag_warning("the ledger has gone, so a new one begins without its counts; see "
                 "`usagelog status`");
    /* Renaming a file works on a full disk, where making one would not. */
    if (renameat(root->fd, DATA_LOSS_MADE_NAME, root->fd, DATA_LOSS_LOST_NAME) != 0)
        diag_warning("cannot make " DATA_LOSS_LOST_NAME ": %s", strerror(errno));
}
