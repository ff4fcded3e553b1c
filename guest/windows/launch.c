/* Starting a program in the background, and asking after it. */
#include "base/clock.h"
#include "base/fs.h"
#include "windows/cmd_limits.h"
#include "windows/crash_log.h"
#include "windows/desktop.h"
#include "windows/image.h"
#include "windows/methods.h"
#include "windows/wine_boot.h"

static int describe(const struct family *family, DWORD pid, json_t **result, struct sbx_error *err)
{
    json_t *state = family_describe(family, pid);
    AUTO_WINDOW_LIST struct window_list windows = windows_of_family(family);
    json_object_set_new(state, "windows", describe_windows(&windows));
    return sbx_json_give(state, result, err);
}

/* Read here, because the host never sees a program that the guest already had. */
static bool is_console_program(const char *path)
{
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping file = {0};
    sbx_file_map(path, &file, NULL);
    return is_console_image(file.data, file.size);
}

int guest_launch(struct sbx_call *call, const json_t *params, json_t **result,
                 struct sbx_error *err)
{
    (void)call;
    AUTO_COMMAND struct command command = {0};
    SBX_AUTO_HANDLE HANDLE input = sbx_open_null_device();
    SBX_AUTO_HANDLE HANDLE output = NULL;
    SBX_AUTO_HANDLE HANDLE errors = NULL;
    struct output *outputs[2] = {NULL, NULL};
    struct family *family = NULL;
    if (command_from_request(params, &command, err) < 0 ||
        (sbx_json_bool(params, "check_cmd") && check_cmd_limits(params, &command, err) < 0) ||
        output_open(NULL, 0, &outputs[0], &output, err) < 0 ||
        output_open(NULL, 0, &outputs[1], &errors, err) < 0 ||
        family_start(&command, (HANDLE[]){input, output, errors}, sbx_json_bool(params, "debug"),
                     outputs, &family, err) < 0) {
        output_release(outputs[0]);
        output_release(outputs[1]);
        return -1;
    }
    join_desktop();
    if (describe(family, family_root(family), result, err) < 0)
        return -1;
    sbx_json_set_text(*result, "program", command.program);
    bool is_console = is_console_program(command.program);
    sbx_json_set_bool(*result, "console", is_console);
    if (!is_console)
        expect_window_from(family);
    return 0;
}

int guest_process(struct sbx_call *call, const json_t *params, json_t **result,
                  struct sbx_error *err)
{
    (void)call;
    struct family *family = NULL;
    if (family_find(params, &family, err) < 0)
        return -1;
    return describe(family, (DWORD)sbx_json_int(params, "pid", 0), result, err);
}

int guest_output(struct sbx_call *call, const json_t *params, json_t **result,
                 struct sbx_error *err)
{
    struct family *family = NULL;
    if (family_find(params, &family, err) < 0)
        return -1;
    bool truncated = false;
    for (int i = 0; i < 2 && family_output(family, i); i++) {
        SBX_AUTO_BUF struct sbx_buf kept = {0};
        output_flush(family_output(family, i));
        truncated |= output_copy(family_output(family, i), &kept) > kept.size;
        if (sbx_call_write(call, i + 1, kept.data, kept.size, err) < 0)
            return -1;
    }
    return sbx_json_give(json_pack("{s:b}", "truncated", truncated), result, err);
}

static bool has_window(const struct family *family)
{
    AUTO_WINDOW_LIST struct window_list windows = windows_of_family(family);
    return windows.count;
}

int guest_watch(struct sbx_call *call, const json_t *params, json_t **result, struct sbx_error *err)
{
    struct family *family = NULL;
    if (family_find(params, &family, err) < 0)
        return -1;
    struct sbx_cancel *cancel = sbx_call_cancellation(call);
    bool for_window = sbx_json_bool(params, "until_window");
    unsigned changes = FAMILY_ENDED | FAMILY_CRASHED |
                       (sbx_json_bool(params, "until_exit") ? FAMILY_ROOT_EXITED : 0);
    int64_t began = sbx_now();
    int64_t deadline = sbx_deadline_in(sbx_json_int(params, "timeout_ms", 0));
    while (!(for_window && has_window(family)) && sbx_now() < deadline && !cancel->requested) {
        int64_t next_look = for_window ? next_look_at_windows(began) : deadline;
        if (family_wait(family, changes, SBX_MIN(next_look, deadline), cancel))
            break;
    }
    return describe(family, family_root(family), result, err);
}

int guest_errors(struct sbx_call *call, const json_t *params, json_t **result,
                 struct sbx_error *err)
{
    (void)params;
    return sbx_json_give(json_pack("{s:o, s:o}", "errors",
                                   all_problems(sbx_call_cancellation(call)), "exceptions",
                                   family_exceptions()),
                         result, err);
}
