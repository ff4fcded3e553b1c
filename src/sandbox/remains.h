/* What a supervisor that was killed leaves half done in its run's folder. */
#pragma once

/* Removes its drafts, its links to memory that went with it, and a cut line from its log. */
void sbx_clear_remains(const char *run);
