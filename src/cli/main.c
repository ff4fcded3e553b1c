/* Built twice: as sbx, and as sandbox-mcp, whose command is implied. */
#include "base/system.h"
#include "base/text.h"
#include "cli/cli.h"
#include "sandbox/pruning.h"
#include "sandbox/supervisor.h"

#ifndef SBX_IMPLIED_COMMAND
#define SBX_IMPLIED_COMMAND NULL
#endif

static int insert_command(struct sbx_names *words, const char *command, struct sbx_error *err)
{
    if (!command)
        return 0;
    if (sbx_names_add(words, sbx_copy(command), err) < 0)
        return -1;
    for (size_t i = words->count - 1; i > 1; i--) {
        char *word = words->items[i];
        words->items[i] = words->items[i - 1];
        words->items[i - 1] = word;
    }
    return 0;
}

int main(int argc, char **argv)
{
    SBX_AUTO_NAMES struct sbx_names words = {0};
    struct sbx_error err;
    int status = sbx_process_init(argc, argv, &words, &err);
    if (status == 0 && words.count == 2 && sbx_equal(words.items[1], SBX_SUPERVISOR_ARGUMENT))
        return sbx_supervisor_main(NULL);
    if (status == 0 && words.count == 2 && sbx_equal(words.items[1], SBX_PRUNER_ARGUMENT))
        return sbx_pruner_main();
    if (status < 0 || insert_command(&words, SBX_IMPLIED_COMMAND, &err) < 0) {
        fprintf(stderr, "sbx: %s\n", err.message);
        return 125;
    }
    return sbx_cli_main(&words);
}
