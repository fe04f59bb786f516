/* Puts the pool in the background, for --daemon. */
#pragma once

#include "base/macros.h"

/*
 * Goes on in a child with a session of its own, and returns a descriptor, or -1 with errno. The
 * parent exits: with 0 once a byte is written to that descriptor, or else as the child did.
 * Standard error stays where it is, since the diagnostics go there.
 */
MUST_CHECK int detach_from_caller(void);
