#pragma once

#include "ops/op.h"

extern const struct sbx_op sbx_command_view;
