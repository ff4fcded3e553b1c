#include "analysis/pe.h"

#include <string.h>

#include "analysis/pe_image.h"
#include "base/text.h"

enum {
    IMPORT_DESCRIPTOR_SIZE = 20,
    DELAY_DESCRIPTOR_SIZE = 32,
    GNU_LINKER = 2,
    LONGEST_DLL_NAME = 259,
    LARGEST_MANIFEST = 1 << 20,
    RESOURCE_MANIFEST = 24,
    CLR_IL_ONLY = 0x1,
    CLR_32_BIT_REQUIRED = 0x2,
    CLR_32_BIT_PREFERRED = 0x20000,
    CLR_METADATA_MAGIC = 0x424A5342,
};

/* Tables can overlap, so that a small file lists the same names without end. Each entry and each
 * byte of a name is therefore paid for from a budget, which no honest file of that size uses up. */
enum {
    ENTRY_COST = 32,
    BUDGET_PER_FILE_BYTE = 16,
    LARGEST_BUDGET = 64 << 20,
};

struct parser {
    struct sbx_pe_image image;
    struct sbx_pe pe;
    size_t budget;
};

static void parser_free(struct parser *parser)
{
    sbx_pe_image_free(&parser->image);
    sbx_pe_free(&parser->pe);
}

static uint64_t u32_at(const struct parser *parser, uint64_t address)
{
    return sbx_pe_image_number(&parser->image, address, 4);
}

static uint64_t pointer_at(const struct parser *parser, uint64_t address)
{
    return sbx_pe_image_number(&parser->image, address, parser->image.pointer_size);
}

static bool is_inside(const struct parser *parser, uint64_t address)
{
    return address && !sbx_pe_image_at(&parser->image, address).failed;
}

static int spend(struct parser *parser, size_t cost, struct sbx_error *err)
{
    if (cost > parser->budget)
        return sbx_pe_image_damaged(&parser->image,
                                    "its import and export tables overlap or are too large", err);
    parser->budget -= cost;
    return 0;
}

/* Gives NULL where there is no name. */
static int read_name(struct parser *parser, uint64_t address, char **out, struct sbx_error *err)
{
    struct sbx_reader text = sbx_pe_image_at(&parser->image, address);
    size_t length = address ? strnlen((const char *)text.data, text.size) : 0;
    if (spend(parser, ENTRY_COST + length, err) < 0)
        return -1;
    *out = NULL;
    if (!length)
        return 0;
    if (!(*out = calloc(length + 1, 1)))
        return sbx_fail_memory(err);
    memcpy(*out, text.data, length);
    return 0;
}

/* `bias` is what the table adds to each address. */
static int read_functions(struct parser *parser, uint64_t table, uint64_t bias,
                          struct sbx_names *out, struct sbx_error *err)
{
    size_t step = parser->image.pointer_size;
    for (uint64_t entry; (entry = pointer_at(parser, table)); table += step) {
        bool is_ordinal = entry >> (8 * step - 1);
        char *name = NULL;
        /* A two-byte hint comes before the name. */
        if (read_name(parser, is_ordinal ? 0 : entry - bias + 2, &name, err) < 0 ||
            (name && sbx_names_add(out, name, err) < 0))
            return -1;
    }
    return 0;
}

/* Takes the DLL's name. */
static int add_import(struct parser *parser, char **dll, bool is_delayed, uint64_t table,
                      uint64_t bias, struct sbx_error *err)
{
    struct sbx_pe *pe = &parser->pe;
    if (pe->import_count == SBX_PE_MOST_IMPORTS)
        return sbx_fail(err, SBX_INVALID_REQUEST, "%s imports more than the limit of %d DLLs",
                        parser->image.name, SBX_PE_MOST_IMPORTS);
    struct sbx_pe_import *imports = realloc(pe->imports, (pe->import_count + 1) * sizeof *imports);
    if (!imports)
        return sbx_fail_memory(err);
    pe->imports = imports;
    struct sbx_pe_import *import = &imports[pe->import_count++];
    *import = (struct sbx_pe_import){SBX_TAKE(*dll), is_delayed};
    return table ? read_functions(parser, table, bias, &import->functions, err) : 0;
}

static int read_imports(struct parser *parser, struct sbx_error *err)
{
    uint64_t descriptor = parser->image.directories[SBX_PE_IMPORTS];
    if (!descriptor)
        return 0;
    if (!is_inside(parser, descriptor))
        return sbx_pe_image_damaged(&parser->image, "its import table lies outside it", err);
    for (;; descriptor += IMPORT_DESCRIPTOR_SIZE) {
        uint64_t names = u32_at(parser, descriptor);
        uint64_t name = u32_at(parser, descriptor + 12);
        uint64_t slots = u32_at(parser, descriptor + 16);
        if (!name || !slots)
            return 0;
        /* Some linkers write no table of names: the slots hold them until they are filled. */
        uint64_t table = is_inside(parser, names) ? names : slots;
        SBX_AUTO_FREE char *dll = NULL;
        if (read_name(parser, name, &dll, err) < 0)
            return -1;
        if (!pointer_at(parser, table))
            continue; /* a DLL from which nothing is imported is not loaded */
        if (!dll || strlen(dll) > LONGEST_DLL_NAME)
            return sbx_pe_image_damaged(&parser->image, "an imported DLL has no valid name", err);
        if (add_import(parser, &dll, false, table, 0, err) < 0)
            return -1;
    }
}

static bool looks_like_dll_name(const char *name)
{
    for (const char *c = name; c && *c; c++)
        if ((unsigned char)*c < ' ')
            return false;
    return name && strlen(name) <= LONGEST_DLL_NAME;
}

/* The attribute 1, four addresses, and three fields that only binding fills. */
static bool looks_like_delay_descriptor(const struct parser *parser, uint64_t address)
{
    for (uint64_t field = 1; field < DELAY_DESCRIPTOR_SIZE / 4; field++) {
        uint64_t value = u32_at(parser, address + 4 * field);
        if (field <= 4 ? value < parser->image.sections[1].address || !is_inside(parser, value)
                       : value != 0)
            return false;
    }
    return true;
}

/* MinGW's linker leaves each descriptor among the code, and lists none in the directory. */
static int find_unlisted_delay_imports(struct parser *parser, struct sbx_error *err)
{
    uint64_t start = parser->image.sections[1].address;
    struct sbx_reader code = sbx_pe_image_at(&parser->image, start);
    for (uint64_t address = start; !code.failed; address += 4) {
        if (sbx_read_number(&code, 4) != 1 || !looks_like_delay_descriptor(parser, address))
            continue;
        SBX_AUTO_FREE char *dll = NULL;
        if (read_name(parser, u32_at(parser, address + 4), &dll, err) < 0 ||
            (looks_like_dll_name(dll) && sbx_ends_with_any_case(dll, ".dll") &&
             add_import(parser, &dll, true, u32_at(parser, address + 16), 0, err) < 0))
            return -1;
    }
    return 0;
}

/* The loader does not read this table, and in a packed program it is noise until the program has
 * unpacked itself. So what makes no sense ends the table, and is no error. */
static int read_delay_imports(struct parser *parser, struct sbx_error *err)
{
    uint64_t descriptor = parser->image.directories[SBX_PE_DELAY_IMPORTS];
    if (!descriptor && parser->image.linker_version == GNU_LINKER &&
        parser->image.section_count > 1)
        return find_unlisted_delay_imports(parser, err);
    for (; descriptor; descriptor += DELAY_DESCRIPTOR_SIZE) {
        uint64_t attributes = u32_at(parser, descriptor);
        uint64_t name = u32_at(parser, descriptor + 4);
        uint64_t table = u32_at(parser, descriptor + 16);
        if (attributes > 1 || !name)
            break;
        /* Visual C++ 6 set no attribute, and wrote pointers for the preferred base. */
        uint64_t bias = !attributes && name >= parser->image.base ? parser->image.base : 0;
        SBX_AUTO_FREE char *dll = NULL;
        if (read_name(parser, name - bias, &dll, err) < 0)
            return -1;
        if (!looks_like_dll_name(dll))
            break;
        if (add_import(parser, &dll, true, table ? table - bias : 0, bias, err) < 0)
            return -1;
    }
    return 0;
}

static int read_exports(struct parser *parser, struct sbx_error *err)
{
    struct sbx_pe *pe = &parser->pe;
    uint64_t directory = parser->image.directories[SBX_PE_EXPORTS];
    if (!directory)
        return 0;
    uint64_t count = u32_at(parser, directory + 24);
    uint64_t table = u32_at(parser, directory + 32);
    pe->exports_unreadable = !sbx_pe_image_at(&parser->image, directory).size;
    for (uint64_t i = 0; i < count && !pe->exports_unreadable; i++) {
        char *name = NULL;
        if (read_name(parser, u32_at(parser, table + 4 * i), &name, err) < 0 ||
            (name && sbx_names_add(&pe->exports, name, err) < 0))
            return -1;
        pe->exports_unreadable = !name;
    }
    sbx_names_sort(&pe->exports);
    return 0;
}

/* Resources form a tree of three levels: type, name and language. Gives the offset of the child
 * with that number, or for 0 of the first numbered child; 0 if there is none. */
static uint64_t resource_child(const struct parser *parser, uint64_t parent, uint64_t number)
{
    uint64_t node = parser->image.directories[SBX_PE_RESOURCES] + parent;
    uint64_t named = sbx_pe_image_number(&parser->image, node + 12, 2);
    uint64_t numbered = sbx_pe_image_number(&parser->image, node + 14, 2);
    for (uint64_t i = named; i < named + numbered; i++) {
        uint64_t entry = node + 16 + 8 * i;
        if (!number || u32_at(parser, entry) == number)
            return u32_at(parser, entry + 4) & INT32_MAX;
    }
    return 0;
}

static int read_manifest(struct parser *parser, struct sbx_error *err)
{
    uint64_t resources = parser->image.directories[SBX_PE_RESOURCES];
    uint64_t type = resources ? resource_child(parser, 0, RESOURCE_MANIFEST) : 0;
    uint64_t name = type ? resource_child(parser, type, 0) : 0;
    uint64_t leaf = name ? resource_child(parser, name, 0) : 0;
    if (!leaf)
        return 0;
    struct sbx_reader text = sbx_pe_image_at(&parser->image, u32_at(parser, resources + leaf));
    uint64_t size = u32_at(parser, resources + leaf + 4);
    if (size <= text.size && size <= LARGEST_MANIFEST)
        sbx_buf_add(&parser->pe.manifest, text.data, size);
    return parser->pe.manifest.failed ? sbx_fail_memory(err) : 0;
}

static void read_clr_header(struct parser *parser)
{
    struct sbx_pe *pe = &parser->pe;
    uint64_t header = parser->image.directories[SBX_PE_CLR];
    if (!is_inside(parser, header))
        return;
    uint64_t metadata = u32_at(parser, header + 8);
    uint64_t flags = u32_at(parser, header + 16);
    bool needs_x86 = (flags & CLR_32_BIT_REQUIRED) && !(flags & CLR_32_BIT_PREFERRED);
    pe->is_managed = true;
    pe->is_any_cpu = pe->machine == SBX_PE_X86 && (flags & CLR_IL_ONLY) && !needs_x86;
    if (u32_at(parser, metadata) == CLR_METADATA_MAGIC) {
        struct sbx_reader version = sbx_pe_image_at(&parser->image, metadata + 16);
        memcpy(pe->clr_version, version.data, SBX_MIN(version.size, sizeof pe->clr_version - 1));
    }
}

/* A hybrid has the header of a plain image; its load configuration points to the rest. */
static bool is_hybrid(const struct parser *parser)
{
    const uint64_t metadata_field = 200;
    uint64_t config = parser->image.directories[SBX_PE_LOAD_CONFIG];
    return config && u32_at(parser, config) >= metadata_field + 8 &&
           is_inside(parser, pointer_at(parser, config + metadata_field) - parser->image.base);
}

static enum sbx_pe_machine read_machine(const struct parser *parser)
{
    switch (parser->image.machine) {
    case 0x014C:
        return SBX_PE_X86;
    case 0x8664:
        return is_hybrid(parser) ? SBX_PE_ARM64EC : SBX_PE_X64;
    case 0xAA64:
        return is_hybrid(parser) ? SBX_PE_ARM64X : SBX_PE_ARM64;
    case 0x01C0:
    case 0x01C2:
    case 0x01C4:
        return SBX_PE_ARM;
    default:
        return SBX_PE_OTHER;
    }
}

int sbx_pe_parse(const char *name, const void *data, size_t size, struct sbx_pe *out,
                 struct sbx_error *err)
{
    SBX_AUTO(parser_free) struct parser parser = {0};
    if (sbx_pe_image_open(&parser.image, name, data, size, err) < 0)
        return -1;
    parser.budget = SBX_MIN(size * BUDGET_PER_FILE_BYTE, LARGEST_BUDGET);
    parser.pe.machine = read_machine(&parser);
    parser.pe.subsystem = parser.image.subsystem;
    parser.pe.is_dll = parser.image.is_dll;
    parser.pe.overlay = parser.image.overlay;
    read_clr_header(&parser);
    if (read_imports(&parser, err) < 0 || read_delay_imports(&parser, err) < 0 ||
        read_exports(&parser, err) < 0 || read_manifest(&parser, err) < 0)
        return -1;
    *out = parser.pe;
    parser.pe = (struct sbx_pe){0};
    return 0;
}

void sbx_pe_free(struct sbx_pe *pe)
{
    for (size_t i = 0; i < pe->import_count; i++) {
        free(pe->imports[i].dll);
        sbx_names_free(&pe->imports[i].functions);
    }
    free(pe->imports);
    sbx_names_free(&pe->exports);
    sbx_buf_free(&pe->manifest);
    *pe = (struct sbx_pe){0};
}

int sbx_pe_check_program(const char *name, const struct sbx_pe *pe, struct sbx_error *err)
{
    if (pe->subsystem == SBX_PE_SUBSYSTEM_NATIVE)
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "%s is a driver or a native system image, not a program", name);
    if (pe->is_dll) {
        sbx_fail(err, SBX_INVALID_REQUEST, "%s is a DLL, not a program", name);
        return sbx_hint(err, "give the .exe that loads it");
    }
    if (pe->subsystem != SBX_PE_SUBSYSTEM_WINDOWS && pe->subsystem != SBX_PE_SUBSYSTEM_CONSOLE)
        return sbx_fail(err, SBX_INVALID_REQUEST,
                        "%s is built for subsystem %u (such as EFI or Windows CE), not for the "
                        "Windows desktop or console",
                        name, pe->subsystem);
    return 0;
}

bool sbx_pe_lacks_export(const struct sbx_pe *pe, const char *function)
{
    /* An ARM64X image has a second export table, which only its relocations reveal. */
    if (pe->exports_unreadable || pe->machine == SBX_PE_ARM64X)
        return false;
    return !pe->exports.count || !sbx_names_have(&pe->exports, function);
}

bool sbx_pe_can_load(const struct sbx_pe *program, const struct sbx_pe *dll)
{
    static const enum sbx_pe_machine mixes[][2] = {
        {SBX_PE_ARM64EC, SBX_PE_X64},
        {SBX_PE_ARM64EC, SBX_PE_ARM64X},
        {SBX_PE_ARM64, SBX_PE_ARM64X},
        {SBX_PE_ARM64X, SBX_PE_ARM64},
    };
    for (size_t i = 0; i < SBX_COUNT(mixes); i++)
        if (program->machine == mixes[i][0] && dll->machine == mixes[i][1])
            return true;
    return program->machine == dll->machine || dll->is_any_cpu;
}

const char *sbx_pe_architecture(const struct sbx_pe *pe)
{
    static const char *const names[] = {
        [SBX_PE_OTHER] = "other",  [SBX_PE_X86] = "x86",     [SBX_PE_X64] = "x64",
        [SBX_PE_ARM] = "arm",      [SBX_PE_ARM64] = "arm64", [SBX_PE_ARM64EC] = "arm64",
        [SBX_PE_ARM64X] = "arm64",
    };
    return names[pe->machine];
}
