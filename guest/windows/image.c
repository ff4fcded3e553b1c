#include "windows/image.h"

#include "base/buf.h"

enum {
    HEADER_POINTER_AT = 0x3C,
    SUBSYSTEM_AT = 0x5C,
    CONSOLE_SUBSYSTEM = 3
};

bool is_console_image(const uint8_t *data, size_t size)
{
    struct sbx_reader reader = {data, size, HEADER_POINTER_AT};
    reader.position = (size_t)sbx_read_number(&reader, 4) + SUBSYSTEM_AT;
    return sbx_read_number(&reader, 2) == CONSOLE_SUBSYSTEM;
}
