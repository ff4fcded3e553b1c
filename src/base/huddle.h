/* A new supervisor's threads only take turns, while its machine boots on another processor. Linux
 * would spread them out, and each would queue behind that machine or wait for a processor to wake.
 * So for a moment they huddle on one. Programs that it starts never do. */
#pragma once

/* While the process has one thread, and only once. */
void sbx_huddle(void);
/* Gives every thread back the processors that the process had. */
void sbx_disperse(void);
