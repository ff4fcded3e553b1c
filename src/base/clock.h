/* Time, in milliseconds. A deadline is a moment on sbx_now()'s clock. */
#pragma once

#include "base/core.h"

#define SBX_NEVER INT64_MAX

/* Steady: unaffected by changes to the date. */
int64_t sbx_now(void);
/* Since 1970, UTC. */
int64_t sbx_wall_clock(void);
void sbx_sleep(int64_t duration);

/* A negative duration, or SBX_NEVER, gives SBX_NEVER. */
int64_t sbx_deadline_in(int64_t duration);
/* Never negative; SBX_NEVER for SBX_NEVER. */
int64_t sbx_time_left(int64_t deadline);

/* Seconds, or a number with ms, s, m, h or d. At most ten years. */
bool sbx_parse_duration(const char *text, int64_t *out);

/* Returned by value, so that a call can be an argument: sbx_duration_text(ms).text */
struct sbx_time_text {
    char text[40];
};
/* "340 ms", "2.5 s", "30 min" */
struct sbx_time_text sbx_duration_text(int64_t duration);
/* RFC 3339 in UTC, with milliseconds. */
struct sbx_time_text sbx_timestamp_text(int64_t wall_clock);
/* The reverse. What follows the milliseconds is passed over. */
bool sbx_parse_timestamp(const char *text, int64_t *wall_clock);
