#include "backend/wine/prefix.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "backend/jail/jail.h"
#include "backend/wine/powershell.h"
#include "backend/wine/shortcuts.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/program.h"
#include "base/text.h"
#include "policy/windows_dlls.h"

enum {
    BUILD_TIMEOUT_MS = 15 * 60 * 1000,
    TICK_MS = 250,
    KEY_LENGTH = 16,
    LARGEST_REGISTRY = 64 << 20,
    TRIMMING_VERSION = 1, /* raise it when remove_redistributables() or its table changes */
};

extern const char sbx_wine_recipe[]; /* recipe.sh */

void sbx_prefix_release(struct sbx_prefix *prefix)
{
    sbx_file_unlock(&prefix->in_use);
    free(SBX_TAKE(prefix->path));
    free(SBX_TAKE(prefix->name));
}

static char *key_of(const char *inputs)
{
    uint64_t key = 0xCBF29CE484222325;
    for (const char *c = inputs; c && *c; c++)
        key = (key ^ (uint8_t)*c) * 0x100000001B3;
    return inputs ? sbx_format("%016llx", (unsigned long long)key) : NULL;
}

char *sbx_prefix_name(const struct sbx_wine *wine)
{
    /* Its files must belong to the jail's user and group, or writing to the overlay fails. */
    SBX_AUTO_FREE char *inputs =
        sbx_format("%llx %u %u %d %s", (unsigned long long)wine->fingerprint, sbx_jail_uid(),
                   sbx_jail_gid(), TRIMMING_VERSION, sbx_wine_recipe);
    return key_of(inputs);
}

char *sbx_prefix_path(const struct sbx_wine *wine, const char *cache)
{
    SBX_AUTO_FREE char *name = sbx_prefix_name(wine);
    SBX_AUTO_FREE char *inputs = name ? sbx_format("%s %d", name, SBX_SHORTCUTS_VERSION) : NULL;
    SBX_AUTO_FREE char *key = key_of(inputs);
    return key ? sbx_format("%s/wine/%s", cache, key) : NULL;
}

struct sbx_sha256 sbx_prefix_recipe(void)
{
    SBX_AUTO_BUF struct sbx_buf inputs = {0};
    sbx_buf_printf(&inputs, "%d %s", TRIMMING_VERSION, sbx_wine_recipe);
    return sbx_sha256(inputs.data, inputs.size);
}

/* Of two values with one name, Wine keeps the later. */
static int add_to_registry(const char *prefix, const char *file, const struct sbx_buf *lines,
                           struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(prefix, file);
    SBX_AUTO_STREAM struct sbx_stream *registry = NULL;
    if (lines->failed)
        return sbx_fail_memory(err);
    if (sbx_file_open(path, SBX_OPEN_APPEND, &registry, err) < 0)
        return -1;
    return registry->write(registry, lines->data, lines->size, err);
}

static bool is_redistributable(const char *name)
{
    static const char *const assemblies[] = {"*_microsoft.vc##.*", "*_microsoft.msxml2_*", NULL};
    return sbx_redistributable_for(name) || sbx_matches_one_of(name, assemblies);
}

/* Wine ships runtimes that a clean Windows lacks, and an app that forgot one would pass. The
 * overrides make Wine prefer the copy that an app or an installer brings. */
static int remove_redistributables(const char *prefix, struct sbx_error *err)
{
    static const char *const folders[] = {"system32", "syswow64", "winsxs", "winsxs/manifests"};
    SBX_AUTO_BUF struct sbx_buf overrides = {0};
    sbx_buf_add_text(&overrides, "\n[Software\\\\Wine\\\\DllOverrides]\n");
    for (size_t i = 0; i < SBX_COUNT(folders); i++) {
        SBX_AUTO_FREE char *folder = sbx_format("%s/drive_c/windows/%s", prefix, folders[i]);
        SBX_AUTO_NAMES struct sbx_names names = {0};
        if (sbx_exists(folder) && sbx_list_folder(folder, &names, err) < 0)
            return -1;
        for (size_t j = 0; j < names.count; j++) {
            const char *name = names.items[j];
            SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
            if (is_redistributable(name) && sbx_remove_tree(path, err) < 0)
                return -1;
            if (sbx_redistributable_for(name))
                sbx_buf_printf(&overrides, "\"*%.*s\"=\"native,builtin\"\n",
                               (int)strcspn(name, "."), name);
        }
    }
    return add_to_registry(prefix, "user.reg", &overrides, err);
}

static int add_shortcuts(const char *prefix, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(prefix, "system.reg");
    SBX_AUTO_BUF struct sbx_buf registry = {0};
    SBX_AUTO_BUF struct sbx_buf shortcuts = {0};
    if (sbx_read_file(path, LARGEST_REGISTRY, &registry, err) < 0)
        return -1;
    sbx_wine_add_shortcuts(sbx_buf_text(&registry), &shortcuts);
    return add_to_registry(prefix, "system.reg", &shortcuts, err);
}

struct waiting {
    const struct sbx_boot *boot;
    const char *text;
};

static int report_progress(void *context, struct sbx_error *err)
{
    const struct waiting *waiting = context;
    waiting->boot->progress(waiting->boot->context, waiting->text);
    return sbx_cancel_check(waiting->boot->cancel, err);
}

static int build(const struct sbx_wine *wine, const struct sbx_boot *boot, const char *path,
                 struct sbx_error *err)
{
    SBX_AUTO_FREE char *draft = sbx_format("%s.draft", path);
    struct sbx_jail_plan plan = {
        .base = draft,
        .arguments = (const char *[]){"--bind", SBX_JAIL_WRITABLE, SBX_WINE_PREFIX, "--setenv",
                                      "WINEPREFIX", SBX_WINE_PREFIX, "/bin/sh", "-c",
                                      sbx_wine_recipe, "recipe", wine->loader, wine->server, NULL},
    };
    struct waiting waiting = {boot, "building the base Wine prefix (once; about half a minute)"};
    if (sbx_remove_tree(draft, err) == 0 && sbx_jail_make_folder(draft, err) == 0 &&
        sbx_jail_run(plan, sbx_deadline_in(BUILD_TIMEOUT_MS), report_progress, &waiting, err) ==
            0 &&
        remove_redistributables(draft, err) == 0 && add_shortcuts(draft, err) == 0 &&
        sbx_flush_to_disk(draft, err) == 0 && sbx_rename(draft, path, err) == 0)
        return 0;
    sbx_remove_tree(draft, NULL);
    if (!*err->hint && err->code != SBX_CANCELLED)
        sbx_hint(err, "it needs 1.5 GB free in %s; `sbx doctor` checks the rest", boot->cache);
    return sbx_fail_within(err, "cannot build the base Wine prefix");
}

static int take_lock(const struct sbx_boot *boot, const char *prefix, const char *suffix,
                     enum sbx_lock_mode mode, struct sbx_file_lock **lock, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_format("%s%s", prefix, suffix);
    struct waiting waiting = {boot, "waiting for another sbx to build the base Wine prefix"};
    int64_t deadline = sbx_deadline_in(BUILD_TIMEOUT_MS);
    while (sbx_file_lock(path, mode, sbx_deadline_in(TICK_MS), lock, err) < 0)
        if (err->code != SBX_TIMEOUT || sbx_now() >= deadline || report_progress(&waiting, err) < 0)
            return -1;
    return 0;
}

static int read_version(struct sbx_prefix *prefix, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(prefix->path, ".wine-version");
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_read_file(path, 4096, &text, err) < 0)
        return sbx_hint(err, "the base prefix is damaged: remove %s", prefix->path);
    const char *number = text.data + strcspn(text.data, "0123456789");
    snprintf(prefix->version, sizeof prefix->version, "%.*s", (int)strcspn(number, " \n"), number);
    return 0;
}

int sbx_prefix_acquire(const struct sbx_wine *wine, const struct sbx_boot *boot,
                       struct sbx_prefix *prefix, struct sbx_error *err)
{
    prefix->name = sbx_prefix_name(wine);
    prefix->path = sbx_prefix_path(wine, boot->cache);
    SBX_AUTO_FREE char *parent = sbx_path_parent(prefix->path);
    if (sbx_make_folders(parent, err) < 0) {
        sbx_fail(err, SBX_INTERNAL, "cannot keep the cache in %s: %s", boot->cache, err->message);
        return sbx_hint(err, "set SBX_CACHE to a folder that you can write in");
    }
    if (take_lock(boot, prefix->path, ".use", SBX_LOCK_SHARED, &prefix->in_use, err) < 0)
        return -1;
    if (!sbx_exists(prefix->path)) {
        SBX_AUTO_FILE_LOCK struct sbx_file_lock *building = NULL;
        if (take_lock(boot, prefix->path, ".build", SBX_LOCK_EXCLUSIVE, &building, err) < 0 ||
            (!sbx_exists(prefix->path) && build(wine, boot, prefix->path, err) < 0))
            return -1;
    }
    return read_version(prefix, err);
}

/* An image's builder can make no jail, and only Wine's own programs run. */
static int build_in_place(const struct sbx_wine *wine, const struct sbx_boot *boot,
                          struct sbx_prefix *prefix, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names present = {0};
    prefix->path = sbx_path_absolute(boot->folder);
    if (sbx_make_folders(prefix->path, err) < 0 || sbx_list_folder(prefix->path, &present, err) < 0)
        return -1;
    if (present.count) {
        sbx_fail(err, SBX_CONFLICT, "%s is not empty", prefix->path);
        return sbx_hint(err, "name a new folder");
    }
    static const char home[] = "HOME=" SBX_JAIL_HOME;
    SBX_AUTO_FREE char *variable = sbx_format("WINEPREFIX=%s", prefix->path);
    const char *argv[] = {
        "/usr/bin/env",   "-i",         home,         "USER=user", "PATH=/usr/bin:/bin",
        "LC_ALL=C.UTF-8", variable,     "/bin/sh",    "-c",        sbx_wine_recipe,
        "recipe",         wine->loader, wine->server, NULL};
    int status = 0;
    if (!variable)
        return sbx_fail_memory(err);
    if (sbx_run_program(argv, sbx_deadline_in(BUILD_TIMEOUT_MS), boot->cancel, &status, err) < 0)
        return -1;
    if (status != 0) {
        sbx_fail(err, SBX_INTERNAL, "Wine could not fill %s (status %d)", prefix->path, status);
        return sbx_hint(err, "the folder must be your own, with 1.5 GB free");
    }
    return remove_redistributables(prefix->path, err) < 0 ? -1 : read_version(prefix, err);
}

int sbx_prefix_make(const struct sbx_boot *boot, json_t **result, struct sbx_error *err)
{
    struct sbx_wine wine;
    SBX_AUTO(sbx_prefix_release) struct sbx_prefix prefix = {0};
    SBX_AUTO(sbx_wine_powershell_release) struct sbx_wine_powershell powershell = {0};
    if (sbx_wine_find(&wine, err) < 0 ||
        (boot->folder ? build_in_place(&wine, boot, &prefix, err)
                      : sbx_prefix_acquire(&wine, boot, &prefix, err)) < 0 ||
        sbx_wine_powershell_acquire(boot->cache, &powershell, err) < 0)
        return -1;
    return sbx_json_give(
        json_pack("{s:o, s:o, s:s, s:s, s:o}", "path", sbx_json_from_text(prefix.path), "version",
                  sbx_json_from_text(prefix.version), "loader", wine.loader, "recipe",
                  sbx_prefix_recipe().text, "powershell", sbx_json_from_text(powershell.folder)),
        result, err);
}

int sbx_prefix_prune(const char *cache, json_t *removed, struct sbx_error *err)
{
    struct sbx_wine wine;
    SBX_AUTO_FREE char *current =
        sbx_wine_find(&wine, NULL) == 0 ? sbx_prefix_path(&wine, cache) : NULL;
    SBX_AUTO_FREE char *folder = sbx_path_join(cache, "wine");
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_exists(folder) && sbx_list_folder(folder, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strspn(name, "0123456789abcdef") != KEY_LENGTH ||
            (name[KEY_LENGTH] && !sbx_equal(name + KEY_LENGTH, ".draft")))
            continue;
        SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
        SBX_AUTO_FREE char *draft = sbx_format("%s/%.*s.draft", folder, KEY_LENGTH, name);
        SBX_AUTO_FREE char *lock_path = sbx_format("%s/%.*s.use", folder, KEY_LENGTH, name);
        SBX_AUTO_FILE_LOCK struct sbx_file_lock *unused = NULL;
        if (sbx_equal(path, current) ||
            sbx_file_try_lock(lock_path, SBX_LOCK_EXCLUSIVE, &unused, NULL) < 0)
            continue;
        /* Renamed first, so that a removal cut short leaves nothing that looks like a prefix. */
        if (!name[KEY_LENGTH] &&
            (sbx_remove_tree(draft, err) < 0 || sbx_rename(path, draft, err) < 0))
            return -1;
        if (sbx_remove_tree(draft, err) < 0)
            return -1;
        json_array_append_new(removed, sbx_json_from_text(path));
    }
    return 0;
}
