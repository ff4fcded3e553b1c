#pragma once

/* Each takes the database from the version that is its index to the next. Ends with NULL. */
extern const char *const sbx_migrations[];
