/* What the words of a command line ask for. */
#pragma once

#include "base/fs.h"
#include "ops/op.h"

/* Starts zeroed. */
struct sbx_invocation {
    const struct sbx_op *op; /* NULL for help and the version */
    char *topic;
    json_t *given;
    bool json;
    bool help;
    bool version;
    char *server;
};

void sbx_invocation_free(struct sbx_invocation *invocation);
#define SBX_AUTO_INVOCATION SBX_AUTO(sbx_invocation_free)

/* `words` start with the program's name. Even on failure, `json` and `op` say how to complain. */
int sbx_invocation_parse(const struct sbx_names *words, struct sbx_invocation *invocation,
                         struct sbx_error *err);
/* Needs no other operation. For words that begin `sbx exec` or `sbx job`; false unless they are
 * plain and well-formed. */
bool sbx_invocation_parse_command(const struct sbx_names *words, struct sbx_invocation *invocation);
