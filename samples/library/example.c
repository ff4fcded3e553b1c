/* Runs a command on the current folder in a sandbox, and says what it changed.
 *
 *     cc example.c $(pkg-config --cflags --libs sbx) -o example && ./example 'make test' */
#include <sbx.h>
#include <stdio.h>

static bool show(void *user, int stream, const char *data, size_t size)
{
    (void)user;
    return fwrite(data, 1, size, stream == 1 ? stdout : stderr) == size;
}

static bool ask(void *user, const sbx_result *request)
{
    (void)user;
    printf("This command %s. Run it? [y/N] ", sbx_result_text(request, "reasons.0.text"));
    return fflush(stdout) == 0 && getchar() == 'y';
}

int main(int argc, char **argv)
{
    sbx_engine *engine = sbx_engine_open(NULL);
    sbx_sandbox *box = sbx_sandbox_create(engine, SBX_WORDS("--workspace", "."), NULL);
    sbx_result *ran = sbx_sandbox_exec(box, SBX_WORDS(argc > 1 ? argv[1] : "ls"),
                                       SBX_HOOKS(.output = show, .approve = ask));
    sbx_result *changes = sbx_sandbox_call(box, "changes", NULL, NULL);
    sbx_result *evaluation = sbx_sandbox_destroy(box);

    for (size_t i = 0; i < sbx_result_count(changes, "changes"); i++)
        printf("changed: %s\n", sbx_result_text(changes, "changes.%zu.path", i));
    if (ran && changes && evaluation)
        printf("verdict: %s\n", sbx_result_text(evaluation, "verdict"));
    else
        fprintf(stderr, "%s\n%s\n", sbx_error_message(), sbx_error_hint());

    int status = sbx_result_status(ran);
    sbx_result_free(ran);
    sbx_result_free(changes);
    sbx_result_free(evaluation);
    sbx_engine_close(engine);
    return status;
}
