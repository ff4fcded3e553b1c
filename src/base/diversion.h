/* The platforms' side of sbx_divert_signals(). */
#pragma once

#include "base/system.h"

/* Offers the signal to the handler, if there is one. */
bool sbx_signal_is_diverted(int number);
