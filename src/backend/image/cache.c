#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "backend/image/steps.h"
#include "backend/jail/jail.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/posix/fd.h"
#include "base/text.h"
#include "policy/image.h"

enum {
    ASK_TIMEOUT_MS = 60000,
    ASK_AGAIN_TIMEOUT_MS = 10000, /* when there is a copy to fall back on */
    PULL_TIMEOUT_MS = 60 * 60 * 1000,
    TICK_MS = 250,
    RESERVE_MIB = 256,
    DIGEST_DIGITS = 64,
    LONGEST_NOTE = 8192,
};

int sbx_image_find_tool(const char *name, char **path, struct sbx_error *err)
{
    SBX_AUTO_FREE char *found = sbx_find_program(name);
    if (found)
        return sbx_path_resolve(found, path, err);
    sbx_fail(err, SBX_UNSUPPORTED, "images need %s, which is not installed", name);
    return sbx_hint(err, "run `sudo apt-get install skopeo umoci`");
}

void sbx_image_diagnose(json_t *checks)
{
    SBX_AUTO_FREE char *skopeo = NULL;
    SBX_AUTO_FREE char *umoci = NULL;
    struct sbx_error err;
    if (sbx_image_find_tool("skopeo", &skopeo, &err) == 0 &&
        sbx_image_find_tool("umoci", &umoci, &err) == 0)
        sbx_add_check(checks, "images", SBX_CHECK_OK, "skopeo and umoci are there for --image",
                      NULL);
    else
        sbx_add_check(checks, "images", SBX_CHECK_WARNING, err.message, err.hint);
}

int sbx_image_keep_going(void *pointer, struct sbx_error *err)
{
    const struct sbx_image_step *step = pointer;
    const struct sbx_boot *boot = step->boot;
    SBX_AUTO_FREE char *text =
        sbx_format("%s %s", step->doing, sbx_json_text(step->chosen, "name"));
    if (!text)
        return sbx_fail_memory(err);
    boot->progress(boot->context, text);
    struct statvfs disk;
    if (statvfs(boot->cache, &disk) == 0 && disk.f_bavail * disk.f_frsize >> 20 < RESERVE_MIB) {
        sbx_fail(err, SBX_NO_CAPACITY, "less than %d MiB is left on the cache's disk", RESERVE_MIB);
        return sbx_hint(err, "`sbx gc` removes the images that are not in use");
    }
    return sbx_now() >= step->deadline ? sbx_fail(err, SBX_TIMEOUT, "timed out %s", text)
                                       : sbx_cancel_check(boot->cancel, err);
}

static char *shelf_of(const char *cache, const json_t *chosen)
{
    return sbx_format("%s/images/%s", cache, sbx_json_text(chosen, "access"));
}

static char *folder_of(const char *cache, const json_t *chosen)
{
    SBX_AUTO_FREE char *shelf = shelf_of(cache, chosen);
    return sbx_path_join(shelf, sbx_json_text(chosen, "digest") + strlen(SBX_DIGEST_PREFIX));
}

/* A note is a small file in `folder` whose name stands for `key`. */
static char *note_path(const char *folder, const char *key)
{
    return sbx_path_join(folder, sbx_sha256(key, strlen(key)).text);
}

static int write_note(const char *folder, const char *key, const char *text, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = note_path(folder, key);
    SBX_AUTO_BUF struct sbx_buf contents = {0};
    sbx_buf_add_text(&contents, text);
    return sbx_make_folders(folder, err) < 0 ? -1 : sbx_replace_file(path, &contents, err);
}

/* The path in a note, if that still exists; otherwise NULL. */
static char *read_note(const char *path)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    return sbx_read_file(path, LONGEST_NOTE, &text, NULL) == 0 && sbx_exists(text.data)
               ? sbx_buf_take(&text)
               : NULL;
}

static void set_digest(json_t *chosen, const char *digits)
{
    json_object_set_new(chosen, "digest", sbx_json_format(SBX_DIGEST_PREFIX "%s", digits));
}

/* A tag can move, so its source is asked each time. `last` is the folder that it led to before. */
static int find_digest(const struct sbx_boot *boot, json_t *chosen, const char *last,
                       struct sbx_error *err)
{
    struct sbx_sha256 digest;
    struct sbx_image_step step = {boot, chosen, "looking up",
                                  sbx_deadline_in(last ? ASK_AGAIN_TIMEOUT_MS : ASK_TIMEOUT_MS)};
    if (sbx_image_ask_digest(step, &digest, err) == 0) {
        set_digest(chosen, digest.text);
        return 0;
    }
    if (!last || sbx_json_string(chosen, "layout") ||
        (err->code != SBX_INTERNAL && err->code != SBX_TIMEOUT))
        return -1;
    set_digest(chosen, sbx_path_name(last));
    json_array_append_new(
        boot->spec->notes,
        sbx_json_format("The image is the cached one, and may be out of date: %s.", err->message));
    return 0;
}

static int take_lock(struct sbx_image_step step, const char *folder, const char *suffix,
                     enum sbx_lock_mode mode, struct sbx_file_lock **lock, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_format("%s%s", folder, suffix);
    step.doing = "waiting for another sbx, which is working on";
    while (sbx_file_lock(path, mode, sbx_deadline_in(TICK_MS), lock, err) < 0)
        if (err->code != SBX_TIMEOUT || sbx_image_keep_going(&step, err) < 0)
            return -1;
    return 0;
}

/* A power cut must not leave an image that looks whole and is not. */
static int publish(const char *draft, const char *folder, struct sbx_error *err)
{
    return sbx_flush_to_disk(draft, err) < 0 ? -1 : sbx_rename(draft, folder, err);
}

static int fetch(struct sbx_image_step step, const char *folder, struct sbx_error *err)
{
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *fetching = NULL;
    SBX_AUTO_FREE char *draft = sbx_format("%s.draft", folder);
    if (take_lock(step, folder, ".fetch", SBX_LOCK_EXCLUSIVE, &fetching, err) < 0)
        return -1;
    if (sbx_exists(folder) ||
        (sbx_remove_tree(draft, err) == 0 && sbx_jail_make_folder(draft, err) == 0 &&
         sbx_image_pull(step, draft, err) == 0 && sbx_image_unpack(step, draft, err) == 0 &&
         publish(draft, folder, err) == 0))
        return 0;
    sbx_remove_tree(draft, NULL);
    return -1;
}

static int open_by_digest(const struct sbx_boot *boot, const json_t *chosen, const char *folder,
                          struct sbx_image *image, struct sbx_error *err)
{
    struct sbx_image_step step = {boot, chosen, "pulling", sbx_deadline_in(PULL_TIMEOUT_MS)};
    SBX_AUTO_FREE char *facts = sbx_path_join(folder, "image.json");
    if (!facts || !(image->root = sbx_path_join(folder, "root")))
        return sbx_fail_memory(err);
    if (take_lock(step, folder, ".use", SBX_LOCK_SHARED, &image->in_use, err) < 0 ||
        (!sbx_exists(folder) && fetch(step, folder, err) < 0))
        return -1;
    return sbx_json_read_file(facts, &image->facts, err) < 0
               ? sbx_hint(err, "the cached image is damaged; `sbx gc` removes it")
               : 0;
}

int sbx_image_open(const struct sbx_boot *boot, struct sbx_image *image, struct sbx_error *err)
{
    json_t *chosen = json_object_get(boot->spec->policy, "image");
    const char *name = sbx_json_text(chosen, "name");
    SBX_AUTO_FREE char *shelf = shelf_of(boot->cache, chosen);
    SBX_AUTO_FREE char *names = sbx_path_join(shelf, "names");
    if (sbx_make_folders(names, err) < 0)
        return sbx_hint(err, "set SBX_CACHE to a folder that you can write in");
    if (sbx_is_digest(sbx_json_text(chosen, "digest"))) {
        SBX_AUTO_FREE char *folder = folder_of(boot->cache, chosen);
        return open_by_digest(boot, chosen, folder, image, err);
    }
    SBX_AUTO_FREE char *note = note_path(names, name);
    SBX_AUTO_FREE char *last = read_note(note);
    if (find_digest(boot, chosen, last, err) < 0)
        return -1;
    SBX_AUTO_FREE char *folder = folder_of(boot->cache, chosen);
    if (open_by_digest(boot, chosen, folder, image, err) < 0)
        return -1;
    return sbx_equal(folder, last) ? 0 : write_note(names, name, folder, err);
}

void sbx_image_close(struct sbx_image *image)
{
    sbx_file_unlock(&image->in_use);
    json_decref(image->facts);
    free(image->root);
    *image = (struct sbx_image){0};
}

int sbx_image_hold(const char *cache, const json_t *chosen, const char *holder,
                   struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = folder_of(cache, chosen);
    SBX_AUTO_FREE char *holders = sbx_path_join(folder, "holders");
    return write_note(holders, holder, holder, err);
}

/* Removes those whose paths have gone, and returns how many are left. */
static size_t prune_notes(const char *parent, const char *name)
{
    SBX_AUTO_FREE char *folder = sbx_path_join(parent, name);
    SBX_AUTO_NAMES struct sbx_names names = {0};
    size_t left = 0;
    sbx_list_folder(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(folder, names.items[i]);
        SBX_AUTO_FREE char *named = read_note(path);
        if (named)
            left++;
        else
            sbx_remove_tree(path, NULL);
    }
    return left;
}

static int prune_image(const char *folder, json_t *removed, struct sbx_error *err)
{
    SBX_AUTO_FREE char *lock = sbx_format("%s.use", folder);
    SBX_AUTO_FREE char *draft = sbx_format("%s.draft", folder);
    SBX_AUTO_FILE_LOCK struct sbx_file_lock *unused = NULL;
    if (sbx_file_try_lock(lock, SBX_LOCK_EXCLUSIVE, &unused, NULL) < 0 ||
        prune_notes(folder, "holders"))
        return 0;
    /* Renamed first, so that a removal cut short leaves nothing that looks like an image. */
    if (sbx_remove_tree(draft, err) < 0 ||
        (sbx_exists(folder) && sbx_rename(folder, draft, err) < 0) ||
        sbx_remove_tree(draft, err) < 0)
        return -1;
    json_array_append_new(removed, sbx_json_from_text(folder));
    return 0;
}

static int prune_shelf(const char *shelf, json_t *removed, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_list_folder(shelf, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (strspn(name, "0123456789abcdef") != DIGEST_DIGITS ||
            (name[DIGEST_DIGITS] && !sbx_equal(name + DIGEST_DIGITS, ".draft")))
            continue;
        SBX_AUTO_FREE char *folder = sbx_format("%s/%.*s", shelf, DIGEST_DIGITS, name);
        if (folder ? prune_image(folder, removed, err) < 0 : sbx_fail_memory(err))
            return -1;
    }
    prune_notes(shelf, "names");
    return 0;
}

int sbx_image_prune(const char *cache, json_t *removed, struct sbx_error *err)
{
    SBX_AUTO_FREE char *images = sbx_path_join(cache, "images");
    SBX_AUTO_NAMES struct sbx_names shelves = {0};
    if (sbx_exists(images) && sbx_list_folder(images, &shelves, err) < 0)
        return -1;
    for (size_t i = 0; i < shelves.count; i++) {
        SBX_AUTO_FREE char *shelf = sbx_path_join(images, shelves.items[i]);
        if (prune_shelf(shelf, removed, err) < 0)
            return -1;
    }
    return 0;
}
