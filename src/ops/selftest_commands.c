/* The self-test of a Windows backend for commands. Each refusal stands beside the same command
 * allowed, so that a command which cannot run at all does not pass for one that was stopped. */
#include "base/fs.h"
#include "base/path.h"
#include "ops/selftest_checks.h"

#define JOB "job --workspace $project --mirror-env none --timeout 60 "
#define CMD "-- cmd /d /c "
#define READ_PRIVATE CMD "type $secret"
#define WRITE_PRIVATE CMD "copy /y note.txt $spare"
#define NESTED CMD "cmd /d /c cmd /d /c cmd /d /c cmd /d /c echo deep"
#define HUNGRY "-- powershell -NoProfile -Command \"[byte[]]::new(600MB).Length\""
#define READ "{'exit_code': 0, 'stdout': 'private*'}"
#define STOPPED "{'exit_code': 1}"

const struct sbx_selftest_check sbx_selftest_command_checks[] = {
    {"job", SBX_STEPS({JOB CMD "type note.txt", "{'exit_code': 0, 'stdout': 'public*'}"})},
    {"job's shell", SBX_STEPS({JOB "type note.txt", "{'exit_code': 0, 'stdout': 'public*'}"})},
    {"job's .cmd shim", SBX_STEPS({JOB "-- shim \"a&b\"", "{'stdout': '*a&b*'}"})},
    {"job's changes",
     SBX_STEPS({JOB CMD "copy note.txt made.txt", "{'changes': [{'path': 'made.txt'}]}"},
               {JOB CMD "type made.txt", STOPPED})},
    {"job's denied files",
     SBX_STEPS({JOB CMD "type key.pem", READ}, {JOB "--deny *.pem " CMD "type key.pem", STOPPED})},
    {"job's view of the host",
     SBX_STEPS({JOB "--ro $private " READ_PRIVATE, READ}, {JOB READ_PRIVATE, STOPPED})},
    {"job's writes to the host", SBX_STEPS({JOB "--rw $private " WRITE_PRIVATE, "{'exit_code': 0}"},
                                           {JOB "--ro $private " WRITE_PRIVATE, STOPPED})},
    {"job's workspace modes",
     SBX_STEPS({JOB "--workspace-mode direct " CMD "copy key.pem kept.txt", "{'exit_code': 0}"},
               {JOB "--workspace-mode read-only " CMD "type kept.txt", READ},
               {JOB "--workspace-mode read-only " CMD "copy key.pem more.txt", STOPPED})},
    {"job's process limit",
     SBX_STEPS({JOB NESTED, "{'stdout': 'deep*'}"}, {JOB "--pids 3 " NESTED, "{'stdout': ''}"})},
    {"job's memory limit",
     SBX_STEPS({JOB HUNGRY, "{'exit_code': 0}"}, {JOB "--memory-mib 400 " HUNGRY, STOPPED}),
     SBX_NEEDS_POWERSHELL},
    {"job's network on",
     SBX_STEPS({JOB "--network on " CMD "exit 0", "{'exit_code': 0, 'network': 'on'}"})},
    {NULL},
};

static const struct {
    const char *variable;
    const char *path;
    const char *text; /* NULL for a folder */
} furniture[] = {
    {"project", "project"},
    {NULL, "project/note.txt", "public"},
    {NULL, "project/key.pem", "private"},
    {NULL, "project/shim.cmd", "@echo %1\r\n"},
    {"private", "private"},
    {"secret", "private/secret.txt", "private"},
    {"spare", "private/spare.txt", ""},
};

int sbx_selftest_make_project(const char *folder, json_t *variables, struct sbx_error *err)
{
    for (size_t i = 0; i < SBX_COUNT(furniture); i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(folder, furniture[i].path);
        SBX_AUTO_BUF struct sbx_buf text = {0};
        if (furniture[i].text)
            sbx_buf_add_text(&text, furniture[i].text);
        if ((furniture[i].text ? sbx_replace_file(path, &text, err) : sbx_make_folders(path, err)) <
            0)
            return -1;
        if (furniture[i].variable)
            sbx_json_set_text(variables, furniture[i].variable, path);
    }
    return 0;
}
