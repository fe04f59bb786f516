/* systemd's two small protocols, which are not worth loading libsystemd for. */
#pragma once

/* The first socket that was handed over to this process, or -1. */
int systemd_take_socket(void);

/* Sends a state such as "READY=1", if anyone is listening. */
void systemd_notify(const char *state);
