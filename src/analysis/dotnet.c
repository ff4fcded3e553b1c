#include "analysis/dotnet.h"

#include <string.h>

#include "analysis/search.h"
#include "analysis/xml.h"
#include "base/text.h"

enum {
    LARGEST_CONFIG = 4 << 20,
    NEWEST_BUNDLE_FORMAT = 64, /* with room to spare: .NET 6 to 9 write 6 */
};

/* A .NET Core program is a native launcher, the apphost, that loads NAME.dll. Each apphost holds
 * these bytes. Before them comes the offset of a single-file bundle's header, or zero. */
static const uint8_t bundle_marker[] = {
    0x8B, 0x12, 0x02, 0xB9, 0x6A, 0x61, 0x20, 0x38, 0x72, 0x7B, 0x93, 0x02, 0x14, 0xD7, 0xA0, 0x32,
    0x13, 0xF5, 0xB9, 0xE6, 0xEF, 0xAE, 0x33, 0x18, 0xEE, 0x3B, 0x2D, 0xCE, 0x24, 0xB3, 0x6A, 0xAE,
};

static const struct {
    const char *framework;
    const char *package;
} runtimes[] = {
    {"Microsoft.NETCore.App", ".NET Runtime"},
    {"Microsoft.WindowsDesktop.App*", ".NET Desktop Runtime"},
    {"Microsoft.AspNetCore.*", "ASP.NET Core Runtime"},
};

struct apphost {
    bool names_dll; /* it is an apphost, and NAME.dll is what it loads */
    uint64_t bundle;
};

static void add_missing(json_t *result, const char *kind, const char *name, const char *package)
{
    sbx_json_append(result, "missing",
                    json_pack("{s:o, s:o, s:s}", "name", sbx_json_from_text(name), "provided_by",
                              sbx_json_from_text(package), "kind", kind));
}

/* Windows has version 4 of the CLR, which runs an older program only if its configuration asks. */
static int check_framework(const struct sbx_app_files *files, const struct sbx_pe *pe,
                           json_t *result, struct sbx_error *err)
{
    sbx_json_set_text(result, "dotnet", "framework");
    if (!sbx_starts_with(pe->clr_version, "v1.") && !sbx_starts_with(pe->clr_version, "v2."))
        return 0;

    const struct sbx_tree_entry *file = sbx_app_file(files, "%s.config", files->program_name);
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping config = {0};
    SBX_AUTO_NAMES struct sbx_names versions = {0};
    if (file && sbx_app_file_map(files, file, &config, err) < 0)
        return -1;
    if (sbx_xml_attribute_values(config.data, SBX_MIN(config.size, LARGEST_CONFIG),
                                 "supportedRuntime", "version", &versions, err) < 0)
        return -1;
    for (size_t i = 0; i < versions.count; i++)
        if (sbx_starts_with_any_case(versions.items[i], "v4."))
            return 0;
    add_missing(result, "runtime", ".NET Framework 3.5",
                ".NET Framework 3.5 (an optional Windows feature)");
    return 0;
}

static struct apphost read_apphost(const struct sbx_mapping *bytes, const struct sbx_pe *pe,
                                   const char *dll)
{
    const uint8_t *marker =
        sbx_find_bytes(bytes->data, pe->overlay, bundle_marker, sizeof bundle_marker);
    if (!marker || marker - bytes->data < 8)
        return (struct apphost){0};
    return (struct apphost){
        .names_dll = sbx_find_bytes(bytes->data, pe->overlay, dll, strlen(dll) + 1),
        .bundle = sbx_read_number(&(struct sbx_reader){marker - 8, 8}, 8),
    };
}

/* Its length comes first, seven bits to a byte. */
static struct sbx_mapping read_bundle_text(struct sbx_reader *reader)
{
    size_t length = sbx_read_number(reader, 1);
    if (length & 0x80)
        length = (length & 0x7F) | sbx_read_number(reader, 1) << 7;
    const uint8_t *text = sbx_read_bytes(reader, length);
    return (struct sbx_mapping){text, text ? length : 0};
}

static bool is_runtime_config(struct sbx_mapping path)
{
    static const char suffix[] = ".runtimeconfig.json";
    size_t length = sizeof suffix - 1;
    return path.size >= length && memcmp(path.data + path.size - length, suffix, length) == 0;
}

/* False if no bundle's header is at that offset. `config` is left empty if the bundle has none. */
static bool read_bundle(const struct sbx_mapping *bytes, uint64_t header,
                        struct sbx_mapping *config)
{
    struct sbx_reader reader = {bytes->data, bytes->size, header};
    uint64_t format = sbx_read_number(&reader, 4);
    sbx_read_bytes(&reader, 4); /* minor version */
    uint64_t file_count = sbx_read_number(&reader, 4);
    read_bundle_text(&reader); /* identifier */
    if (!format || format > NEWEST_BUNDLE_FORMAT)
        return false;

    /* Later formats put the configuration's place in the header, after that of deps.json. The
     * first has only the list of files. */
    if (format > 1)
        sbx_read_bytes(&reader, 16);
    for (uint64_t i = 0; i < file_count && !reader.failed; i++) {
        struct sbx_reader file = {bytes->data, bytes->size, sbx_read_number(&reader, 8)};
        uint64_t size = sbx_read_number(&reader, 8);
        if (format > 1 ||
            (sbx_read_bytes(&reader, 1) && is_runtime_config(read_bundle_text(&reader)))) {
            const uint8_t *data = sbx_read_bytes(&file, size);
            *config = (struct sbx_mapping){data, data ? size : 0};
            break;
        }
    }
    return !reader.failed;
}

static void add_runtime(json_t *result, const json_t *framework)
{
    const char *name = sbx_json_string(framework, "name");
    if (!name)
        return;
    /* Any patch release of the same major and minor version will do. */
    const char *version = sbx_json_text(framework, "version");
    const char *dot = strchr(version, '.');
    int length = (int)(dot ? (size_t)(dot + 1 - version) + strcspn(dot + 1, ".") : strlen(version));
    const char *space = length ? " " : "";

    SBX_AUTO_FREE char *package = NULL;
    for (size_t i = 0; i < SBX_COUNT(runtimes) && !package; i++)
        if (sbx_matches_any_case(name, runtimes[i].framework))
            package = sbx_format("%s%s%.*s", runtimes[i].package, space, length, version);
    SBX_AUTO_FREE char *full_name = sbx_format("%s%s%.*s", name, space, length, version);
    add_missing(result, "runtime", full_name, package);
}

/* NULL if it cannot be read. */
static json_t *parse_runtime_config(struct sbx_mapping bytes)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (!bytes.size || bytes.size > LARGEST_CONFIG ||
        sbx_decode_text(bytes.data, bytes.size, &text, NULL) < 0)
        return NULL;
    return json_loadb(text.data, text.size, 0, NULL);
}

/* A configuration that names a framework makes the apphost look for an installed one. */
static void check_runtimes(const struct sbx_app_files *files, struct sbx_mapping config_bytes,
                           bool is_bundle, json_t *result)
{
    SBX_AUTO_JSON json_t *config = parse_runtime_config(config_bytes);
    const json_t *options = json_object_get(config, "runtimeOptions");
    const json_t *frameworks = json_object_get(options, "frameworks");
    add_runtime(result, json_object_get(options, "framework"));
    for (size_t i = 0; i < json_array_size(frameworks); i++)
        add_runtime(result, json_array_get(frameworks, i));

    bool names_framework = json_array_size(json_object_get(result, "missing"));
    bool has_runtime = json_object_get(options, "includedFrameworks") ||
                       sbx_app_file(files, "coreclr.dll") || (is_bundle && config);
    sbx_json_set_text(result, "dotnet",
                      has_runtime && !names_framework ? "self-contained" : "core");
    if (!has_runtime && !names_framework)
        add_missing(result, "runtime", "Microsoft.NETCore.App", ".NET Runtime");
}

static int check_core(const struct sbx_app_files *files, const struct sbx_mapping *bytes,
                      const struct sbx_pe *pe, json_t *result, struct sbx_error *err)
{
    const char *name = files->program_name;
    int stem = (int)strlen(name) - (sbx_ends_with_any_case(name, ".exe") ? 4 : 0);
    SBX_AUTO_FREE char *dll = sbx_format("%.*s.dll", stem, name);
    if (!dll)
        return sbx_fail_memory(err);

    /* The marker alone proves nothing: tools that read bundles hold it too, as sbx does. */
    struct apphost apphost = read_apphost(bytes, pe, dll);
    struct sbx_mapping bundled_config = {0};
    if (apphost.bundle >= pe->overlay && read_bundle(bytes, apphost.bundle, &bundled_config)) {
        check_runtimes(files, bundled_config, true, result);
        return 0;
    }
    if (apphost.names_dll && apphost.bundle) {
        sbx_fail(err, SBX_INVALID_REQUEST,
                 "%s is truncated: the list of its bundled .NET files is not there", name);
        return sbx_hint(err, "build or download it again");
    }

    const struct sbx_tree_entry *file = sbx_app_file(files, "%.*s.runtimeconfig.json", stem, name);
    if (!file && !apphost.names_dll)
        return 0;
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping config = {0};
    if (file && sbx_app_file_map(files, file, &config, err) < 0)
        return -1;
    check_runtimes(files, config, false, result);
    if (apphost.names_dll && !sbx_app_file(files, "%s", dll))
        add_missing(result, "dll", dll, NULL);
    return 0;
}

int sbx_dotnet_analyse(const struct sbx_app_files *files, const struct sbx_mapping *bytes,
                       const struct sbx_pe *pe, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *result = json_pack("{s:n, s:[]}", "dotnet", "missing");
    if (pe->is_managed ? check_framework(files, pe, result, err) < 0
                       : check_core(files, bytes, pe, result, err) < 0)
        return -1;
    return sbx_json_give(SBX_TAKE(result), out, err);
}
