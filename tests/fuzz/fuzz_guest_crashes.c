/* Whatever Windows' log or .NET's dialog says, a problem made of it is whole and can be sent, and
 * merging loses none. NULs divide the input into events and dialogs. */
#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "windows/crash_events.h"
#include "wire/event_xml.h"

enum {
    MOST_PARTS = 5
};

static json_t *read_problem(const char *text)
{
    SBX_AUTO_JSON json_t *event = NULL;
    return sbx_event_from_xml(text, strlen(text), &event, &(struct sbx_error){0}) == 0
               ? problem_from_event(event)
               : problem_from_dialog(16, "a.exe", text);
}

static void check_problem(const json_t *problem)
{
    bool is_crash = sbx_equal(sbx_json_string(problem, "kind"), "crash");
    assert(is_crash || sbx_equal(sbx_json_string(problem, "kind"), "hang"));
    assert(sbx_json_int(problem, "pid", -1) >= 0 && sbx_json_string(problem, "process"));
    assert(!is_crash || (sbx_json_string(problem, "code") && sbx_json_string(problem, "name")));
    assert(json_dumpb(problem, NULL, 0, 0) > 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_JSON json_t *problems = json_array();
    SBX_AUTO_BUF struct sbx_buf input = {0};
    sbx_buf_add(&input, data, size);
    for (size_t part = 0, at = 0; part < MOST_PARTS && at < input.size; part++) {
        SBX_AUTO_JSON json_t *learned = read_problem(input.data + at);
        at += strlen(input.data + at) + 1;
        if (!learned)
            continue;
        size_t before = json_array_size(problems);
        merge_problem(problems, learned);
        assert(json_array_size(problems) - before <= 1);
        assert(json_array_size(problems) || sbx_json_bool(learned, "of_windows"));
    }
    for (size_t i = 0; i < json_array_size(problems); i++)
        check_problem(json_array_get(problems, i));
    return 0;
}
