#pragma once

#include "base/stream.h"

/* Passes bytes both ways until either side ends, and then interrupts both. */
void sbx_join_streams(struct sbx_stream *near, struct sbx_stream *far);
