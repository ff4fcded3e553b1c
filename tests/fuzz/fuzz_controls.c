/* A path of items, and then a line for each control. A step takes a start of the path and finds
 * only what lies below its parent, a stable selector finds its control, and no name draws a line.
 */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "report/controls.h"
#include "wire/control_changes.h"
#include "wire/selector.h"

enum {
    MOST_CONTROLS = 16
};

static bool contains(const char *text, const char *part)
{
    return strcasestr(text, part);
}

/* A byte each for its depth, type, state and actions, and then its name. */
static void add_control(struct sbx_controls *controls, const char *line)
{
    struct sbx_reader reader = {(const uint8_t *)line, strlen(line)};
    struct sbx_control control = {.depth = sbx_read_number(&reader, 1) % 4,
                                  .id = sbx_copy(""),
                                  .ref = (int64_t)controls->count + 1,
                                  .key = sbx_format("%zu", controls->count)};
    control.type = sbx_read_number(&reader, 1) % SBX_UI_TYPE_COUNT;
    control.state = (unsigned)sbx_read_number(&reader, 1) * SBX_UI_PASSWORD;
    control.actions = (unsigned)sbx_read_number(&reader, 1);
    SBX_AUTO_JSON json_t *name = sbx_json_from_text(line + reader.position);
    control.name = sbx_copy(json_string_value(name));
    int status = sbx_controls_add(controls, control, NULL);
    assert(status == 0);
}

static bool lies_below(const struct sbx_control *control, const struct sbx_control *parent)
{
    while ((control = sbx_control_parent(control)) && control != parent)
        continue;
    return control;
}

static void check_step(const struct sbx_controls *controls, const struct sbx_control *parent,
                       const char *path)
{
    SBX_AUTO_MATCHES struct sbx_matches matches = {0};
    struct sbx_selector like = {path, .contains = contains};
    const char *rest = NULL;
    int status = sbx_select_step(controls, parent, path, &like, &matches, &rest, NULL);
    assert(status == 0);
    for (size_t i = 0; i < matches.count; i++)
        assert(lies_below(matches.items[i], parent));
    if (matches.count)
        assert(!rest || (rest > path && *rest && strchr("/\\", rest[-1])));
    else
        sbx_fail_no_match(controls, parent, &like, &(struct sbx_error){0});
}

static void check_stable_selector(const struct sbx_controls *controls,
                                  const struct sbx_control *control)
{
    SBX_AUTO_MATCHES struct sbx_matches matches = {0};
    struct sbx_selector selector = {.contains = contains};
    SBX_AUTO_JSON json_t *arguments = sbx_stable_selector(controls, control, &selector);
    if (!json_is_object(arguments) || sbx_json_string(arguments, "window"))
        return;
    selector.name = sbx_json_string(arguments, "name");
    selector.type = sbx_json_string(arguments, "type");
    selector.index = sbx_json_int(arguments, "index", -1);
    int status = sbx_select(controls, &selector, &matches, NULL);
    assert(status == 0 && matches.count == 1 && matches.items[0] == control);
}

static void check_text(const struct sbx_controls *controls)
{
    SBX_AUTO_JSON json_t *tree = sbx_controls_to_json(controls, SBX_UI_DEEPEST);
    SBX_AUTO_JSON json_t *result = json_object();
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_render_controls(tree, &text);
    size_t lines = 0;
    for (size_t i = 0; i < text.size; i++)
        lines += text.data[i] == '\n';
    assert(lines == controls->count);
    sbx_add_control_changes(&(struct sbx_controls){0}, controls, result, NULL);
    sbx_render_control_action(result, &text);
    assert(sbx_utf8_valid(text.data, text.size));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_CONTROLS struct sbx_controls controls = {0};
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add(&text, data, size);
    char *rest = text.data;
    const char *path = strsep(&rest, "\n");
    while (rest && controls.count < MOST_CONTROLS)
        add_control(&controls, strsep(&rest, "\n"));
    SBX_EACH_CONTROL(control, &controls) {
        check_step(&controls, control, path);
        check_stable_selector(&controls, control);
    }
    check_text(&controls);
    return 0;
}
