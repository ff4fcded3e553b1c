#pragma once

#include <windows.h>

#include <wincrypt.h>

#include "base/error.h"

/* As sbx_tls_start() asks it. Frees the certificate. */
int sbx_check_certificate(const CERT_CONTEXT *certificate, const char *host,
                          const char *authorities, struct sbx_error *err);
