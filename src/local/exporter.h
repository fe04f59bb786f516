/* The pool's companion: pushes at its start, every minute, and when it is told to stop. */
#pragma once

#include "pool/master.h"

/* A master_companion. It asks for consent again before every push. */
int exporter_run(const struct master_plan *plan, int stop_fd);
