#pragma once

/* The usual limit on open files is no higher than that on connections, so idle clients could leave
 * none for work. This raises it, as far as the system allows. */
void sbx_allow_many_descriptors(void);
