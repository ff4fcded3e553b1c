/* Windows places threads as it likes. */
#include "base/huddle.h"

void sbx_huddle(void)
{
}

void sbx_disperse(void)
{
}
