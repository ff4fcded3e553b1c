#include "backend/backend.h"
#include "backend/kubernetes/kubernetes.h"
#include "backend/linux/linux.h"
#include "backend/wine/wine.h"

const struct sbx_backend *const sbx_backends[] = {&sbx_backend_wine, &sbx_backend_linux,
                                                  &sbx_backend_kubernetes, NULL};
