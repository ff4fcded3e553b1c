#pragma once

#include "mcp/ledger.h"

/* Keeps the work of MCP clients among the server's other operations. */
extern const struct sbx_mcp_ledger sbx_server_ledger;
