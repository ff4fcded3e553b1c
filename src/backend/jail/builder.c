/* Makes each place of a planned root. */
#include "backend/jail/builder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/posix/fd.h"
#include "workspace/layer_store.h"

#define STAGE SBX_HOLLOW_MEMORY

enum {
    INERT = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV,
    READ_ONLY = INERT | MOUNT_ATTR_RDONLY,
};

struct name {
    char text[64];
};

/* A path in the jail's memory that belongs to the place in hand. */
static struct name staged(const struct sbx_builder *self, const char *what)
{
    struct name name;
    snprintf(name.text, sizeof name.text, STAGE "/%s%zu", what, self->index);
    return name;
}

static struct name path_of(int fd)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "self/fd/%d", fd);
    return name;
}

/* A mount of `path` in `folder`, with those below it, that is attached nowhere yet. */
static int clone_tree(int folder, const char *path, uint64_t attributes)
{
    SBX_AUTO_FD int tree =
        open_tree(folder, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
    /* Private, or what the host mounts there later would arrive with the host's flags. */
    struct mount_attr wanted = {attributes, .propagation = MS_PRIVATE};
    return tree >= 0 && mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &wanted,
                                      sizeof wanted) == 0
               ? sbx_take_fd(&tree)
               : -1;
}

static int clone_source(struct sbx_builder *self, const struct sbx_place *place,
                        uint64_t attributes)
{
    SBX_AUTO_FD int source = sbx_open_plainly(AT_FDCWD, place->source, O_PATH);
    SBX_AUTO_FD int tree = source < 0 ? -1 : clone_tree(source, "", attributes);
    if (tree < 0 || !self->site.is_for_another || !(place->traits & SBX_PLACE_AS_OWNER))
        return sbx_take_fd(&tree);
    /* What is only read can do without: it is then read as any other user would read it. */
    return sbx_idmap_apply(&self->idmap, tree) || place->kind == SBX_PLACE_SEALED
               ? sbx_take_fd(&tree)
               : -1;
}

static bool has_room(size_t count)
{
    errno = E2BIG;
    return count < SBX_HOLLOW_MOST_LISTED;
}

static bool mount_on_layers(const struct sbx_place *place, int spot, int lower, const char *more)
{
    char options[1024] = "userxattr,lowerdir=";
    int layers[SBX_MOST_LAYERS];
    size_t count = 0;
    while (count < place->layers.count &&
           (layers[count] = sbx_open_plainly(AT_FDCWD, place->layers.items[count], O_PATH)) >= 0) {
        size_t at = strlen(options);
        snprintf(options + at, sizeof options - at, "%s:", path_of(layers[count++]).text);
    }
    size_t at = strlen(options);
    snprintf(options + at, sizeof options - at, "%s%s", path_of(lower).text, more);
    unsigned long flags = MS_NOSUID | MS_NODEV | (place->kind == SBX_PLACE_SEALED ? MS_RDONLY : 0);
    bool is_mounted = count == place->layers.count &&
                      mount("sbx", path_of(spot).text, "overlay", flags, options) == 0;
    while (count)
        sbx_close_fd(&layers[--count]);
    return is_mounted;
}

/* Linux mounts an overlay read-only if it cannot make its work folder, as on a full disk. */
static bool is_writable(const struct sbx_builder *self, const struct sbx_place *place)
{
    SBX_AUTO_FD int top = sbx_open_plainly(self->site.root, place->target + 1, O_PATH);
    struct statvfs status;
    if (top < 0 || fstatvfs(top, &status) < 0)
        return false;
    errno = status.f_ffree && status.f_bavail ? EROFS : ENOSPC;
    return !(status.f_flag & ST_RDONLY);
}

/* `more` is the rest of its options, starting with a colon or a comma. */
static bool mount_overlay(struct sbx_builder *self, const struct sbx_place *place, const char *more)
{
    bool sealed = place->kind == SBX_PLACE_SEALED;
    SBX_AUTO_FD int lower = self->site.is_for_another && place->traits & SBX_PLACE_AS_OWNER
                                ? clone_source(self, place, READ_ONLY)
                                : -2;
    if (lower == -2)
        lower = sbx_open_plainly(
            AT_FDCWD, place->kind == SBX_PLACE_SCRATCH ? STAGE "/empty-folder" : place->source,
            O_PATH);
    else if (lower < 0 || mkdir(staged(self, "lower").text, 0700) < 0 ||
             move_mount(lower, "", AT_FDCWD, staged(self, "lower").text, MOVE_MOUNT_F_EMPTY_PATH) <
                 0)
        return false;
    SBX_AUTO_FD int spot =
        lower < 0 ? -1 : sbx_site_reach(&self->site, place->target, S_IFDIR | 0755);
    if (spot < 0 || !mount_on_layers(place, spot, lower, more) ||
        (place->kind == SBX_PLACE_OVERLAY && !is_writable(self, place)))
        return false;
    if (!(place->traits & SBX_PLACE_FRESH))
        return true;
    struct sbx_furniture *out = self->out;
    int handle = has_room(out->fresh_count)
                     ? fspick(self->site.root, place->target + 1, FSPICK_CLOEXEC)
                     : -1;
    if (handle < 0)
        return false;
    out->fresh[out->fresh_count].read_only = sealed;
    out->fresh[out->fresh_count++].handle = handle;
    return true;
}

static int open_layer(const struct sbx_builder *self, const char *path, const char *what,
                      mode_t mode)
{
    if (path)
        return sbx_open_plainly(AT_FDCWD, path, O_PATH);
    struct name name = staged(self, what);
    return sbx_site_make(&self->site, AT_FDCWD, name.text, S_IFDIR | mode)
               ? open(name.text, O_PATH | O_CLOEXEC)
               : -1;
}

static bool add_overlay(struct sbx_builder *self, const struct sbx_place *place)
{
    SBX_AUTO_FD int upper = open_layer(self, place->upper, SBX_HOLLOW_UPPER, 0755);
    SBX_AUTO_FD int work = open_layer(self, place->work, "work", 0700);
    /* volatile: or unmounting would wait for the disk. */
    char more[192];
    snprintf(more, sizeof more, ",volatile,upperdir=%s,workdir=%s", path_of(upper).text,
             path_of(work).text);
    return upper >= 0 && work >= 0 && mount_overlay(self, place, more);
}

/* A socket is found by its inode, and through an overlay it has another. */
static bool add_sealed(struct sbx_builder *self, const struct sbx_place *place)
{
    SBX_AUTO_FD int source = sbx_open_plainly(AT_FDCWD, place->source, O_PATH);
    if (source < 0)
        return false;
    if (sbx_is_folder_fd(source)) {
        if (mount_overlay(self, place, ":" STAGE "/empty-folder"))
            return true;
        if (errno == E2BIG || place->layers.count || !has_room(self->out->unsealed_count))
            return false;
        self->out->unsealed[self->out->unsealed_count++] = place;
    }
    return sbx_site_attach(&self->site, clone_source(self, place, READ_ONLY), place->target);
}

static bool fill(int file, const struct sbx_place *place)
{
    if (place->kind == SBX_PLACE_TEXT)
        return write(file, place->source, strlen(place->source)) == (ssize_t)strlen(place->source);
    SBX_AUTO_FD int source = sbx_open_plainly(AT_FDCWD, place->source, O_RDONLY | O_NONBLOCK);
    struct stat status;
    ssize_t count = source < 0 || fstat(source, &status) < 0 ? -1 : 1;
    while (count > 0)
        count = sendfile(file, source, NULL, 1 << 30);
    return count == 0 && fchmod(file, (status.st_mode & 0777) | 0600) == 0;
}

/* Whether the place in hand is in a scratch folder that has layers: it is the sandbox's alone, like
 * the jail's memory, but may be kept. */
static bool lies_on_layers(const struct sbx_builder *self, const struct sbx_place *place)
{
    const struct sbx_place *holder =
        sbx_root_find(&(struct sbx_root){self->plan->places, self->index}, place->target);
    return holder && holder->kind == SBX_PLACE_SCRATCH && holder->layers.count;
}

/* What the sandbox has put there stays. */
static bool add_text_unless_there(struct sbx_builder *self, const struct sbx_place *place)
{
    struct sbx_site *site = &self->site;
    const char *name = sbx_site_approach(site, place->target);
    if (!name || !sbx_site_make(site, site->folder.writable, name, S_IFREG | 0644))
        return true;
    SBX_AUTO_FD int file = sbx_open_plainly(site->folder.writable, name, O_WRONLY);
    return file >= 0 && fill(file, place);
}

/* Outside the jail's memory it is mounted on its place, so that it is never written there. */
static bool add_file(struct sbx_builder *self, const struct sbx_place *place)
{
    struct sbx_site *site = &self->site;
    SBX_AUTO_FD int new_file = sbx_site_create(site, place->target);
    if (new_file >= 0)
        return fill(new_file, place);
    SBX_AUTO_FD int spot = sbx_site_reach(site, place->target, S_IFREG | 0644);
    if (spot < 0)
        return false;
    if (sbx_is_folder_fd(spot)) {
        errno = EISDIR;
        return false;
    }
    if (sbx_site_is_in_memory(site, spot)) {
        SBX_AUTO_FD int file = sbx_open_plainly(
            site->folder.writable, strrchr(place->target, '/') + 1, O_WRONLY | O_TRUNC);
        return file >= 0 && fill(file, place);
    }
    struct name path = staged(self, "file");
    if (!sbx_site_make(site, AT_FDCWD, path.text, S_IFREG | 0644))
        return false;
    SBX_AUTO_FD int file = open(path.text, O_WRONLY | O_CLOEXEC);
    return file >= 0 && fill(file, place) &&
           sbx_site_attach(site, clone_tree(AT_FDCWD, path.text, INERT), place->target);
}

static bool add_link(struct sbx_builder *self, const struct sbx_place *place)
{
    const char *name = sbx_site_approach(&self->site, place->target);
    return name &&
           ((!self->site.folder.is_in_memory && !lies_on_layers(self, place)) ||
            symlinkat(place->source, self->site.folder.writable, name) == 0 || errno == EEXIST);
}

static bool add_terminals(struct sbx_builder *self, const char *target)
{
    SBX_AUTO_FD int spot = sbx_site_reach(&self->site, target, S_IFDIR | 0755);
    return spot >= 0 && mount("devpts", path_of(spot).text, "devpts", MS_NOSUID | MS_NOEXEC,
                              "newinstance,ptmxmode=0666,mode=620") == 0;
}

static bool hide(const struct sbx_builder *self, const struct sbx_place *place)
{
    static const char *const covers[2][2] = {{STAGE "/empty-file", STAGE "/empty-folder"},
                                             {STAGE "/denied-file", STAGE "/denied-folder"}};
    SBX_AUTO_FD int spot = sbx_open_plainly(self->site.root, place->target + 1, O_PATH);
    if (spot < 0)
        return errno == ENOENT || errno == ENOTDIR;
    SBX_AUTO_FD int cover = clone_tree(
        AT_FDCWD, covers[place->kind == SBX_PLACE_DENIED][sbx_is_folder_fd(spot)], READ_ONLY);
    return sbx_mount_on(cover, spot);
}

static bool add(struct sbx_builder *self, const struct sbx_place *place)
{
    const char *target = place->target;
    switch (place->kind) {
    case SBX_PLACE_SCRATCH:
        if (place->layers.count)
            return add_overlay(self, place);
        return sbx_site_make(&self->site, AT_FDCWD, staged(self, SBX_HOLLOW_SCRATCH).text,
                             S_IFDIR | 0755) &&
               sbx_site_attach(&self->site,
                               clone_tree(AT_FDCWD, staged(self, SBX_HOLLOW_SCRATCH).text, INERT),
                               target);
    case SBX_PLACE_SYSTEM:
        return sbx_site_attach(&self->site, clone_source(self, place, READ_ONLY), target);
    case SBX_PLACE_SEALED:
        return add_sealed(self, place);
    case SBX_PLACE_SHARED:
        return sbx_site_attach(&self->site, clone_source(self, place, INERT), target);
    case SBX_PLACE_OVERLAY:
        return add_overlay(self, place);
    case SBX_PLACE_DEVICE:
        return sbx_site_attach(&self->site, clone_source(self, place, MOUNT_ATTR_NOSUID), target);
    case SBX_PLACE_TERMINALS:
        return add_terminals(self, target);
    case SBX_PLACE_LINK:
        return add_link(self, place);
    case SBX_PLACE_TEXT:
        return (lies_on_layers(self, place) ? add_text_unless_there : add_file)(self, place);
    case SBX_PLACE_COPY:
        return add_file(self, place);
    case SBX_PLACE_EMPTY:
    case SBX_PLACE_DENIED:
        return hide(self, place);
    }
    return false;
}

static bool open_stage(struct sbx_builder *self)
{
    self->out->memory = open(STAGE, O_PATH | O_CLOEXEC);
    return sbx_site_open(&self->site, self->out->memory) &&
           mkdir(STAGE "/empty-folder", 0555) == 0 && mkdir(STAGE "/denied-folder", 0) == 0 &&
           mknod(STAGE "/empty-file", S_IFREG | 0444, 0) == 0 &&
           mknod(STAGE "/denied-file", S_IFREG, 0) == 0;
}

bool sbx_builder_run(struct sbx_builder *self)
{
    bool built = open_stage(self);
    for (; built && self->index < self->plan->count; self->index++)
        if (!(built = add(self, &self->plan->places[self->index])))
            self->out->failed = &self->plan->places[self->index];
    sbx_site_close(&self->site);
    sbx_close_fd(&self->idmap.fd);
    return built;
}
