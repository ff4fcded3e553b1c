#include "backend/appcontainer/win32/appcontainer.h"
#include "backend/backend.h"
#include "backend/wsb/win32/wsb.h"

const struct sbx_backend *const sbx_backends[] = {&sbx_backend_windows_sandbox,
                                                  &sbx_backend_appcontainer, NULL};
