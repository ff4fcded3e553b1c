/* bin/sbx on Linux. Loading the C library and relocating all of sbx's tables would take a sixth of
 * a short `sbx exec` or `sbx job`, which agents run by the thousand. So this program is static and
 * holds only those two, for this machine; for anything else it becomes the whole of sbx, which can
 * ask the C library for names of hosts and users. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/system.h"
#include "base/text.h"
#include "cli/cli.h"

/* In place of glibc's _dl_get_origin(), which asks /proc at every start where dlopen() should look
 * for libraries. This answer means "unknown". */
const char *sbx_front_origin(void)
{
    return (const char *)-1;
}

static int become_whole(char **argv)
{
    SBX_AUTO_FREE char *own = sbx_own_executable();
    SBX_AUTO_FREE char *whole = sbx_whole_program_of(own);
    argv[0] = own;
    if (whole)
        execv(whole, argv);
    fprintf(stderr, "sbx: cannot run %s: %s\n     bin/ and lib/ must be moved together\n",
            whole ? whole : SBX_WHOLE_PROGRAM, strerror(errno));
    return 125;
}

int main(int argc, char **argv)
{
    SBX_AUTO_NAMES struct sbx_names words = {0};
    int status = 0;
    SBX_AUTO_FREE char *home = sbx_environment("HOME");
    bool has_run = argc > 1 && (sbx_equal(argv[1], "exec") || sbx_equal(argv[1], "job")) && home &&
                   sbx_process_init(argc, argv, &words, NULL) == 0 &&
                   sbx_cli_run_locally(&words, &status);
    return has_run ? status : become_whole(argc ? argv : (char *[]){NULL, NULL});
}
