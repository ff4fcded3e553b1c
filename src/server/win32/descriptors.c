#include "server/descriptors.h"

/* A process may have millions of handles. */
void sbx_allow_many_descriptors(void)
{
}
