/* An event that parses has its whole header, and no more text than its XML could hold. */
#include "unit/support.h"

#include <assert.h>

#include "base/text.h"
#include "wire/audit_event.h"
#include "wire/event_xml.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SBX_AUTO_JSON json_t *event = NULL;
    struct sbx_error err;
    if (sbx_event_from_xml((const char *)data, size, &event, &err) < 0) {
        assert(err.code == SBX_INVALID_REQUEST && !event);
        return 0;
    }
    assert(sbx_json_string(event, "provider"));
    static const char *const numbers[] = {"id", "record", "time", "pid"};
    for (size_t i = 0; i < SBX_COUNT(numbers); i++)
        assert(sbx_json_int(event, numbers[i], -1) >= 0);
    size_t total = 0;
    size_t index = 0;
    const json_t *value = NULL;
    json_array_foreach(json_object_get(event, "values"), index, value) {
        const char *text = json_string_value(value);
        assert(strlen(text) == json_string_length(value) && sbx_utf8_valid(text, strlen(text)));
        assert(sbx_event_number(text, 16) >= sbx_event_number(text, 10));
        total += strlen(text);
    }
    assert(total <= 3 * size);
    SBX_AUTO(sbx_activity_free) struct sbx_activity activity = {0};
    sbx_read_audit_event(event, &activity);
    return 0;
}
