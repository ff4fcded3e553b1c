/* Whatever an app writes over the hook's records, those that are read are within the limits; and
 * whatever a control is called, dropping its markup only drops. */
#include <assert.h>

#include "hook/markup.h"
#include "windows/ui/records.h"

static size_t length_of(const uint16_t *text)
{
    size_t length = 0;
    while (text && text[length])
        length++;
    assert(length <= SBX_UI_LONGEST_VALUE);
    return length;
}

static void check_records(const uint8_t *data, size_t size)
{
    for (struct sbx_reader reader = {data, size};;) {
        size_t start = reader.position;
        AUTO_RECORD_COPY struct record_copy copy = {0};
        if (!record_read(&reader, &copy))
            return;
        assert(copy.record.type < SBX_UI_TYPE_COUNT && copy.record.depth <= SBX_UI_DEEPEST);
        assert(!(copy.record.state & SBX_UI_UNREAD));
        assert(copy.record.part == HOOK_FOREIGN_WINDOW || (copy.name && copy.id));
        size_t units = length_of(copy.name) + length_of(copy.id) + length_of(copy.value);
        assert(start + sizeof copy.record + 2 * units <= reader.position);
    }
}

static void check_markup(void (*drop)(wchar_t *text), const uint8_t *data, size_t size)
{
    SBX_AUTO_FREE wchar_t *text = calloc(size + 1, sizeof *text);
    for (size_t i = 0; i < size; i++)
        text[i] = data[i];
    drop(text);
    const wchar_t *unmatched = text;
    for (size_t i = 0; i < size && *unmatched; i++)
        unmatched += *unmatched == data[i];
    assert(!*unmatched);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_records(data, size);
    check_markup(drop_mnemonics, data, SBX_MIN(size, SBX_UI_LONGEST_NAME));
    check_markup(drop_tags, data, SBX_MIN(size, SBX_UI_LONGEST_NAME));
    return 0;
}
