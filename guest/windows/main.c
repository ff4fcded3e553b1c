/* sbx-guest.exe: serves the supervisor's calls on its standard input and output, or in a mailbox.
 */
#include "base/system.h"
#include "base/text.h"
#include "base/win32/win32.h"
#include "common/journal.h"
#include "windows/family.h"
#include "windows/framebuffer.h"
#include "windows/mailbox_mode.h"
#include "windows/methods.h"
#include "windows/proxy.h"
#include "windows/wine_boot.h"
#include "wire/mailbox_boot.h"

static int set_variables(json_t *variables, struct sbx_error *err)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(variables, name, value) {
        SBX_AUTO_FREE wchar_t *wide_name = sbx_wide(name);
        SBX_AUTO_FREE wchar_t *wide_value = sbx_wide(json_string_value(value));
        if (!wide_name || !wide_value || !SetEnvironmentVariableW(wide_name, wide_value))
            return sbx_fail(err, SBX_INVALID_REQUEST, "the variable %s cannot be set", name);
    }
    return 0;
}

/* A backend that knows its size spares the first program the wait for join_desktop(), and so the
 * later greetings too, which only ask whether we answer. */
static json_t *describe_screen(const json_t *params)
{
    static json_t *announced;
    if (json_object_get(params, "screen"))
        announced = json_deep_copy(json_object_get(params, "screen"));
    if (announced)
        return json_deep_copy(announced);
    join_desktop();
    return json_pack("{s:i, s:i}", "width", GetSystemMetrics(SM_CXSCREEN), "height",
                     GetSystemMetrics(SM_CYSCREEN));
}

static int guest_hello(struct sbx_call *call, const json_t *params, json_t **result,
                       struct sbx_error *err)
{
    (void)call;
    const char *folder = sbx_json_string(params, "workdir");
    SBX_AUTO_FREE wchar_t *wide = sbx_wide(folder);
    if (folder && (sbx_make_folders(folder, NULL) < 0 || !SetCurrentDirectoryW(wide)))
        return sbx_fail(err, SBX_INVALID_REQUEST, "the working folder cannot be %s", folder);
    if (use_proxy(json_object_get(params, "proxy"), err) < 0 ||
        set_variables(json_object_get(params, "env"), err) < 0 ||
        framebuffer_open(json_object_get(params, "framebuffer"), err) < 0 ||
        start_desktop(sbx_json_bool(params, "desktop_under_way"), err) < 0)
        return -1;
    return sbx_json_give(json_pack("{s:s, s:b, s:o}", "version", SBX_VERSION, "powershell",
                                   has_real_powershell(), "screen", describe_screen(params)),
                         result, err);
}

static const struct {
    const char *name;
    guest_method *run;
} methods[] = {
    /* clang-format off */
    {"hello", guest_hello},
    {"events", guest_events},
    {"push", guest_push},
    {"pull", guest_pull},
    {"carry_in", guest_carry_in},
    {"carry_back", guest_carry_back},
    {"carry_leave", guest_carry_leave},
    {"carry_resume", guest_carry_resume},
    {"exec", guest_exec},
    {"launch", guest_launch},
    {"process", guest_process},
    {"output", guest_output},
    {"watch", guest_watch},
    {"pipe", guest_pipe},
    {"errors", guest_errors},
    {"snapshot", guest_snapshot},
    {"list_processes", guest_list_processes},
    {"await_process", guest_await_process},
    {"end_process", guest_end_process},
    {"record", guest_record},
    {"follow", guest_follow},
    {"activity", guest_activity},
    {"windows", guest_windows},
    {"settle", guest_settle},
    {"screenshot", guest_screenshot},
    {"ui_tree", guest_ui_tree},
    {"ui_action", guest_ui_action},
    {"click", guest_click},
    {"type", guest_type},
    /* clang-format on */
};

static int dispatch(void *context, struct sbx_call *call, json_t **result, struct sbx_error *err)
{
    (void)context;
    static const char *const before_desktop[] = {"hello", "events", "push", "launch", NULL};
    if (!sbx_matches_one_of(sbx_call_method(call), before_desktop))
        join_desktop();
    for (size_t i = 0; i < SBX_COUNT(methods); i++)
        if (sbx_equal(methods[i].name, sbx_call_method(call)))
            return methods[i].run(call, sbx_call_params(call), result, err);
    return sbx_fail(err, SBX_UNSUPPORTED, "this guest cannot do \"%s\"", sbx_call_method(call));
}

static ptrdiff_t channel_read(struct sbx_stream *channel, void *data, size_t size,
                              struct sbx_error *err)
{
    (void)channel;
    struct sbx_stream *input = sbx_standard_stream(SBX_STDIN);
    return input->read(input, data, size, err);
}

static int channel_write(struct sbx_stream *channel, const void *data, size_t size,
                         struct sbx_error *err)
{
    (void)channel;
    struct sbx_stream *output = sbx_standard_stream(SBX_STDOUT);
    return output->write(output, data, size, err);
}

/* Without its supervisor the guest has no reason to exist, and must not wait for stuck calls. */
static void channel_interrupt(struct sbx_stream *channel)
{
    (void)channel;
    TerminateProcess(GetCurrentProcess(), 0);
}

int main(int argc, char **argv)
{
    /* Pictures, bounds and clicks are then all in the screen's real pixels. */
    SetProcessDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2);
    /* Or a debugged program would get the slow, forgiving debug heap. */
    SetEnvironmentVariableW(L"_NO_DEBUG_HEAP", L"1");

    struct sbx_error err;
    struct sbx_stream *channel =
        &(struct sbx_stream){channel_read, channel_write, channel_interrupt};
    const char *mode = argc == 2 ? argv[1] : NULL;
    if (sbx_equal(mode, SBX_BOOT_INSTALL))
        return mailbox_install(&err) < 0;
    if ((!sbx_equal(mode, SBX_BOOT_SERVE) || mailbox_connect(&channel, &err) == 0) &&
        family_init(&err) == 0)
        sbx_peer_serve(channel, dispatch, NULL, &err);
    fprintf(stderr, "sbx-guest: %s\n", err.message);
    return 1;
}
