/* click and type */
#include <string.h>

#include "base/text.h"
#include "ops/export_test.h"
#include "ops/table.h"
#include "ops/ui.h"
#include "report/terminal.h"
#include "wire/keys.h"

enum {
    LARGEST_COORDINATE = 32767,
    MOST_NOTCHES = 100,
    /* --timeout is for each burst of keys, so the whole call needs more. */
    ALLOWANCE_PER_KEY_MS = 100,
};

bool sbx_parse_point(const char *text, int64_t *x, int64_t *y)
{
    const char *comma = strchr(text, ',');
    SBX_AUTO_FREE char *first = comma ? sbx_format("%.*s", (int)(comma - text), text) : NULL;
    return first && sbx_parse_integer(first, x) && *x >= 0 &&
           sbx_parse_integer(comma + 1 + (comma[1] == ' '), y) && *y >= 0;
}

static int check_click(const json_t *args, struct sbx_error *err)
{
    const char *to = sbx_json_string(args, "to");
    bool turns = json_object_get(args, "wheel");
    if (to && !sbx_parse_point(to, &(int64_t){0}, &(int64_t){0}))
        return sbx_fail(err, SBX_INVALID_REQUEST, "--to: expected X,Y like 300,200, not \"%.40s\"",
                        to);
    if (!!to + turns + sbx_json_bool(args, "double") > 1)
        return sbx_fail(err, SBX_INVALID_REQUEST, "give only one of --double, --to and --wheel");
    if (turns && sbx_json_int(args, "wheel", 0) == 0)
        return sbx_fail(err, SBX_INVALID_REQUEST, "--wheel cannot be 0");
    return 0;
}

static int click(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    static const char *const passed[] = {"x", "y", "button", "double", "wheel", NULL};
    json_t *params = sbx_pick_args(request->args, passed);
    int64_t x = 0;
    int64_t y = 0;
    if (sbx_parse_point(sbx_json_text(request->args, "to"), &x, &y)) {
        sbx_json_set_int(params, "to_x", x);
        sbx_json_set_int(params, "to_y", y);
    }
    sbx_json_set_int(params, "timeout_ms", sbx_json_int(request->args, "timeout", 0));
    if (sbx_session_ask(request->session, "click", params, result, err) < 0)
        return -1;
    sbx_remember(request, &sbx_op_click, json_deep_copy(request->args));
    return 0;
}

static void render_click(const json_t *result, struct sbx_buf *out)
{
    const char *window = sbx_json_string(result, "window");
    sbx_line(out, "Used the mouse at %d,%d, %s%s%s.", (int)sbx_json_int(result, "x", 0),
             (int)sbx_json_int(result, "y", 0), window ? "in \"" : "where there is no window",
             window ? window : "", window ? "\"" : "");
}

static const struct sbx_choice buttons[] = {{"left"}, {"right"}, {"middle"}, {NULL}};

static const struct sbx_param x_param = {"x",
                                         "X",
                                         "Pixels from the left",
                                         {SBX_INTEGER, .most = LARGEST_COORDINATE},
                                         SBX_REQUIRED | SBX_POSITIONAL,
                                         SBX_FOR_ALL};
static const struct sbx_param y_param = {"y",
                                         "Y",
                                         "Pixels from the top",
                                         {SBX_INTEGER, .most = LARGEST_COORDINATE},
                                         SBX_REQUIRED | SBX_POSITIONAL,
                                         SBX_FOR_ALL};
static const struct sbx_param button_param = {
    "button",          "BUTTON", "The mouse button", {SBX_CHOICE, buttons}, .audience = SBX_FOR_ALL,
    .fallback = "left"};
static const struct sbx_param double_param = {
    "double", NULL, "Double-click", {SBX_BOOL}, .audience = SBX_FOR_ALL};
static const struct sbx_param to_param = {"to", "X,Y", "Drag to this point",
                                          .audience = SBX_FOR_ALL};
static const struct sbx_param wheel_param = {
    "wheel",
    "N",
    "Turn the wheel instead: N notches down, or up if negative",
    {SBX_INTEGER, .least = -MOST_NOTCHES, .most = MOST_NOTCHES},
    .audience = SBX_FOR_ALL};

const struct sbx_op sbx_op_click = {
    .name = "click",
    .group = SBX_GROUP_INSIDE,
    .summary = "Click, drag or turn the wheel at a point on the screen",
    .details =
        "Returns when the app has dealt with it. Where a control has a name, `sbx ui` is sturdier.",
    .examples = SBX_LIST("sbx click 640 400", "sbx click 640 400 --button right",
                         "sbx click 100 100 --to 300,200", "sbx click 640 400 --wheel 3"),
    .params = SBX_PARAMS(&x_param, &y_param, &button_param, &double_param, &to_param, &wheel_param,
                         &sbx_param_ui_timeout, &sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .check = check_click,
    .run = click,
    .render = render_click,
    .tools =
        SBX_TOOLS({"click", SBX_TOOLSET_APPS, SBX_DESTRUCTIVE | SBX_OPEN_WORLD | SBX_TAKES_POINT,
                   "Points are in the pixels of your last screenshot."}),
    .fields = SBX_FIELDS({"x", "integer"}, {"y", "integer"}, {"window", "string?"}),
};

static int parse_text(const json_t *args, struct sbx_keystrokes *out, struct sbx_error *err)
{
    return sbx_parse_keystrokes(sbx_json_text(args, "text"), sbx_json_bool(args, "keys"), out, err);
}

static int check_type(const json_t *args, struct sbx_error *err)
{
    SBX_AUTO_KEYSTROKES struct sbx_keystrokes strokes = {0};
    return parse_text(args, &strokes, err);
}

static int type(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    static const char *const passed[] = {"text", "keys", "window", "pid", NULL};
    SBX_AUTO_KEYSTROKES struct sbx_keystrokes strokes = {0};
    if (parse_text(request->args, &strokes, err) < 0)
        return -1;
    int64_t patience = sbx_json_int(request->args, "timeout", 0);
    json_t *params = sbx_pick_args(request->args, passed);
    sbx_json_set_int(params, "patience_ms", patience);
    sbx_json_set_int(params, "timeout_ms",
                     patience + (int64_t)strokes.count * ALLOWANCE_PER_KEY_MS);
    if (sbx_session_ask(request->session, "type", params, result, err) < 0)
        return -1;
    sbx_remember(request, &sbx_op_type, json_deep_copy(request->args));
    return 0;
}

static void render_type(const json_t *result, struct sbx_buf *out)
{
    long long count = sbx_json_int(result, "keystrokes", 0);
    sbx_line(out, "Typed %lld key%s into \"%s\".", count, count == 1 ? "" : "s",
             sbx_json_text(result, "window"));
}

static const struct sbx_param text_param = {"text", "TEXT", "What to type, in any script",
                                            .traits = SBX_REQUIRED | SBX_POSITIONAL,
                                            .audience = SBX_FOR_ALL};
static const struct sbx_param keys_param = {
    "keys",
    NULL,
    "Read the text as SendKeys syntax: ^s, %{F4}, +{TAB}, {ENTER}, {DOWN 3}",
    {SBX_BOOL},
    .audience = SBX_FOR_ALL};

const struct sbx_op sbx_op_type = {
    .name = "type",
    .group = SBX_GROUP_INSIDE,
    .summary = "Type text or press keys in the front window",
    .details =
        "With --keys, ^ is Ctrl, % is Alt and + is Shift, for the next key or (group); ~ is Enter; "
        "and braces hold a special character or a key: ENTER, TAB, ESC, SPACE, BACKSPACE, DELETE, "
        "INSERT, HOME, END, PGUP, PGDN, UP, DOWN, LEFT, RIGHT, APPS, F1 to F16 and others.",
    .examples = SBX_LIST("sbx type \"Hello, world\"", "sbx type --keys \"{HOME}+{END}{DEL}\""),
    .params = SBX_PARAMS(&text_param, &keys_param, &sbx_param_window, &sbx_param_pid,
                         &sbx_param_ui_timeout, &sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .check = check_type,
    .run = type,
    .render = render_type,
    .tools = SBX_TOOLS({"type", SBX_TOOLSET_APPS, SBX_DESTRUCTIVE | SBX_OPEN_WORLD}),
    .fields = SBX_FIELDS({"keystrokes", "integer"}, {"window", "string?"}),
};
