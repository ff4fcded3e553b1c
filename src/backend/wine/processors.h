/* Wine's boot is some ten thousand questions to its server, asked one at a time. Linux runs the two
 * sides on two processors, each of which falls asleep while the other works, and in a virtual
 * machine waking it takes longer than the answer. So Wine boots on one processor, and gets them all
 * back before it runs anything of the user's: its programs from the guest, and its server from the
 * init. */
#pragma once

#include <stdint.h>

/* Those that this process may use, as a Windows affinity mask. 0 if Wine could not be given them
 * back, or there is only one. */
uint64_t sbx_wine_processors(void);
