/* Any bytes as a program: the PE parser, then what reads the program's manifest and .NET bundle.
 * The guest's glance at it agrees with the parser. */
#include "analysis/dotnet.h"
#include "analysis/pe.h"
#include "analysis/xml.h"
#include "base/text.h"
#include "windows/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_error err;
    SBX_AUTO_PE struct sbx_pe pe = {0};
    bool is_console = is_console_image(data, size);
    if (sbx_pe_parse("app.exe", data, size, &pe, &err) < 0) {
        if (err.code != SBX_INVALID_REQUEST || !sbx_starts_with(err.message, "app.exe "))
            abort();
        return 0;
    }
    if (is_console != (pe.subsystem == SBX_PE_SUBSYSTEM_CONSOLE))
        abort();
    for (size_t i = 0; i < pe.exports.count; i++)
        if (sbx_pe_lacks_export(&pe, pe.exports.items[i]))
            abort();

    SBX_AUTO_NAMES struct sbx_names assemblies = {0};
    sbx_xml_attribute_values(pe.manifest.data, pe.manifest.size, "assemblyIdentity", "name",
                             &assemblies, &err);
    SBX_AUTO_JSON json_t *dotnet = NULL;
    sbx_dotnet_analyse(&(struct sbx_app_files){.program_name = "app.exe"},
                       &(struct sbx_mapping){data, size}, &pe, &dotnet, &err);
    return 0;
}
