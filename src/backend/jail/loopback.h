/* A new jail's network. It belongs to the init's layer, so nothing inside can change it. */
#pragma once

/* In that namespace. Makes only system calls. Returns NULL, or with errno what it failed to do. */
const char *sbx_loopback_set_up(void);
