#include "ops/ui.h"

#include <string.h>

#include "base/text.h"
#include "ops/export_test.h"
#include "ops/table.h"
#include "report/controls.h"
#include "report/terminal.h"
#include "wire/selector.h"

enum {
    LONGEST_VALUE = 1 << 20
};

const struct sbx_choice sbx_ui_actions[] = {
    {"tree"},
    {"click"},
    {"set"},
    {"toggle"},
    {"select"},
    {"expand"},
    {"collapse"},
    {"focus"},
    {"read"},
    {"wait"},
    {"expect"},
    {"invoke", "click"},
    {"setvalue", "set"},
    {NULL},
};

const struct sbx_param sbx_param_ui_action = {
    "action",       "ACTION",    "What to do",      {SBX_CHOICE, sbx_ui_actions},
    SBX_POSITIONAL, SBX_FOR_ALL, .fallback = "tree"};
const struct sbx_param sbx_param_ui_name = {
    "name", "TEXT", "The control with this name, or failing that with this in its name",
    .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_ui_id = {"id", "ID", "The control with this id",
                                          .traits = SBX_OR_NUMBER, .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_ui_type = {
    "type", "TYPE", "The control of this type, as the tree shows it: Button, Edit, ListItem",
    .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_ui_index = {"index",
                                             "N",
                                             "Which of several matches, counting from 0",
                                             {SBX_INTEGER, .most = SBX_UI_MOST_CONTROLS},
                                             .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_ui_ref = {"ref", "REF",
                                           "The control that was shown with this @number",
                                           .traits = SBX_OR_NUMBER, .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_ui_value = {
    "value", "TEXT",
    "What to set or expect, or the item to select; in a menu or tree, a path like File/Save",
    .traits = SBX_MAY_BE_EMPTY, .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_ui_gone = {
    "gone", NULL, "Wait until there is no such control", {SBX_BOOL}, .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_ui_depth = {"depth",
                                             "N",
                                             "How many levels of the tree below each window",
                                             {SBX_INTEGER, .most = 1000},
                                             .audience = SBX_FOR_ALL};
const struct sbx_param sbx_param_ui_timeout = {
    "timeout",        "T", "How long to wait for the app", {SBX_DURATION}, .audience = SBX_FOR_ALL,
    .fallback = "10s"};

static const char *action_of(const json_t *args)
{
    return sbx_json_string(args, "action") ? sbx_json_text(args, "action") : "tree";
}

/* The type's name as the tree spells it. */
static int find_type(const char *given, const char **out, struct sbx_error *err)
{
    struct sbx_suggestion suggestion = {given};
    SBX_AUTO_BUF struct sbx_buf all = {0};
    for (size_t i = 0; i < SBX_UI_TYPE_COUNT; i++) {
        *out = sbx_control_type_names[i];
        if (sbx_equal_any_case(given, *out))
            return 0;
        sbx_suggest(&suggestion, *out);
        sbx_buf_add_item(&all, ", ", *out);
    }
    sbx_fail(err, SBX_INVALID_REQUEST, "there is no control type \"%.80s\"", given);
    return suggestion.best ? sbx_hint(err, "did you mean %s?", suggestion.best)
                           : sbx_hint(err, "the types are %s", sbx_buf_text(&all));
}

static int check_options_apply(const json_t *args, const char *action, struct sbx_error *err)
{
    const struct {
        const char *option;
        const char *const *actions; /* NULL for all but tree */
    } rules[] = {
        {"name"},
        {"id"},
        {"type"},
        {"index"},
        {"ref"},
        {"value", (const char *const[]){"set", "select", "expect", NULL}},
        {"gone", (const char *const[]){"wait", NULL}},
        {"depth", (const char *const[]){"tree", NULL}},
    };
    for (size_t i = 0; i < SBX_COUNT(rules); i++) {
        const json_t *given = json_object_get(args, rules[i].option);
        bool applies = rules[i].actions ? sbx_matches_one_of(action, rules[i].actions)
                                        : !sbx_equal(action, "tree");
        if (given && !json_is_false(given) && !applies) {
            sbx_fail(err, SBX_INVALID_REQUEST, "ui %s takes no --%s", action, rules[i].option);
            return sbx_hint(err, "`sbx help ui` shows what each action takes");
        }
    }
    return 0;
}

/* Without a selector, a window stands for itself, and select means its menu bar. */
static bool names_a_control(const json_t *args, const char *action)
{
    static const char *const on_windows[] = {"read", "wait", "expect", "focus", NULL};
    if (json_object_get(args, "name") || json_object_get(args, "id") ||
        json_object_get(args, "type") || json_object_get(args, "ref"))
        return true;
    if (sbx_equal(action, "select"))
        return json_object_get(args, "value");
    return sbx_matches_one_of(action, on_windows) &&
           (json_object_get(args, "window") || json_object_get(args, "pid"));
}

int sbx_ui_check(const json_t *args, struct sbx_error *err)
{
    const char *action = action_of(args);
    const char *value = sbx_json_string(args, "value");
    const char *type = sbx_json_string(args, "type");
    const char *ref = sbx_json_string(args, "ref");
    if (check_options_apply(args, action, err) < 0 || (type && find_type(type, &type, err) < 0))
        return -1;
    if (!sbx_equal(action, "tree") && !names_a_control(args, action)) {
        sbx_fail(err, SBX_INVALID_REQUEST, "ui %s needs to know which control", action);
        return sbx_hint(err, "give --name, --id, --type or --ref; `sbx ui tree` shows them");
    }
    bool needs_value = sbx_equal(action, "set") || sbx_equal(action, "expect");
    if (needs_value ? !value : sbx_equal(value, ""))
        return sbx_fail(err, SBX_INVALID_REQUEST, "ui %s needs a --value", action);
    if (value && strlen(value) > LONGEST_VALUE)
        return sbx_fail(err, SBX_INVALID_REQUEST, "--value is longer than %d bytes", LONGEST_VALUE);
    if (ref && !sbx_parse_ref(ref, &(int64_t){0}))
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "--ref: expected a number like 12 or @12, not \"%.40s\"", ref);
    return 0;
}

/* With the guest's stable selector in place of the caller's, and a reading as an expectation. */
static void remember(const struct sbx_request *request, const json_t *result)
{
    static const char *const parts[] = {"name", "id", "type", "index", "window", NULL};
    const json_t *stable = json_object_get(result, "selector");
    SBX_AUTO_JSON json_t *again = sbx_pick_args(stable ? stable : request->args, parts);
    if (json_object_size(again) == 0) /* it waited for a ref or a process to go */
        return;
    json_object_update_new(
        again,
        sbx_pick_args(request->args, (const char *[]){"action", "value", "gone", "timeout", NULL}));
    if (sbx_equal(action_of(again), "read")) {
        sbx_json_set_text(again, "action", "expect");
        sbx_json_set_text(
            again, "value",
            sbx_json_text(result, sbx_json_string(result, "value") ? "value" : "name"));
    }
    sbx_remember(request, &sbx_op_ui, SBX_TAKE(again));
}

int sbx_ui_run(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    static const char *const passed[] = {"action", "name",  "id",     "index", "ref", "value",
                                         "gone",   "depth", "window", "pid",   NULL};
    const json_t *args = request->args;
    const char *type = sbx_json_string(args, "type");
    if (type && find_type(type, &type, err) < 0)
        return -1;
    json_t *params = sbx_pick_args(args, passed);
    if (type)
        sbx_json_set_text(params, "type", type);
    sbx_json_set_int(params, "timeout_ms", sbx_json_int(args, "timeout", 0));
    if (sbx_equal(action_of(args), "tree"))
        return sbx_session_ask(request->session, "ui_tree", params, result, err);
    if (sbx_session_ask(request->session, "ui_action", params, result, err) < 0)
        return -1;
    remember(request, *result);
    return 0;
}

void sbx_ui_render(const json_t *result, struct sbx_buf *out)
{
    const json_t *controls = json_object_get(result, "controls");
    if (controls && json_array_size(controls) == 0)
        sbx_line(out, "No window is shown.");
    else if (controls)
        sbx_render_controls(controls, out);
    else if (sbx_json_bool(result, "gone"))
        sbx_line(out, "It is gone.");
    else
        sbx_render_control_action(result, out);
    sbx_note_lines(out, result);
}

const struct sbx_op sbx_op_ui = {
    .name = "ui",
    .group = SBX_GROUP_INSIDE,
    .summary = "Show an app's controls, or act on one by name",
    .details =
        "An action waits until its control exists and is enabled, returns when the app has dealt "
        "with it, and says what changed. set and expect take --value; so does select on a list, "
        "combo box, tab, tree or menu. expect waits until the control's value, or lacking one its "
        "name, equals --value. wait takes --gone, and tree takes --depth.",
    .examples =
        SBX_LIST("sbx ui", "sbx ui set --name Name --value Ada", "sbx ui click --name Greet",
                 "sbx ui expect --id 103 --value \"Hello, Ada!\"",
                 "sbx ui select --value File/Save", "sbx ui wait --window \"Save As\" --gone"),
    .params = SBX_PARAMS(&sbx_param_ui_action, &sbx_param_ui_name, &sbx_param_ui_id,
                         &sbx_param_ui_type, &sbx_param_ui_index, &sbx_param_ui_ref,
                         &sbx_param_window, &sbx_param_pid, &sbx_param_ui_value, &sbx_param_ui_gone,
                         &sbx_param_ui_depth, &sbx_param_ui_timeout, &sbx_param_sandbox),
    .audience = SBX_FOR_ALL,
    .on_sandbox = true,
    .check = sbx_ui_check,
    .run = sbx_ui_run,
    .render = sbx_ui_render,
};
