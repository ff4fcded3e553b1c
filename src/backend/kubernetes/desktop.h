#pragma once

#include "backend/backend.h"

extern const struct sbx_backend sbx_backend_kubernetes_desktop;
