#include "backend/linux/image_root.h"

#include <sys/stat.h>
#include <unistd.h>

#include "backend/jail/jail.h"
#include "backend/linux/layers.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"
#include "workspace/layer_store.h"

#define APT_SETTINGS "/run/sbx/apt.conf"
#define GIT_HOME "/run/sbx/git"

static const char usual_path[] = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/* These describe the host's system, or the user that sbx makes up for it. */
static const char *const foreign_variables[] = {"LANGUAGE", "LC_ALL", "LC_CTYPE", "LOGNAME",
                                                "USER"};

static bool has_files(const char *root, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_format("%s%s", root, name);
    SBX_AUTO_NAMES struct sbx_names names = {0};
    struct sbx_file_info info;
    return sbx_file_info(path, &info, NULL) == 0 &&
           (info.kind != SBX_FOLDER || (sbx_list_folder(path, &names, NULL) == 0 && names.count));
}

static int make_upper(struct sbx_image_root *self, const char *folder, struct sbx_error *err)
{
    self->base.upper = self->upper = sbx_path_join(folder, SBX_ROOT_PART);
    self->base.work = self->work = sbx_path_join(folder, SBX_ROOT_PART ".work");
    if (sbx_layers_ready_upper(self->upper, self->work, err) < 0)
        return -1;
    return chmod(self->upper, 0755) < 0 ? sbx_fail_os(err, "open up %s", self->upper) : 0;
}

static int stack_lowers(struct sbx_image_root *self, const struct sbx_boot *boot,
                        struct sbx_error *err)
{
    _Static_assert((int)SBX_MOST_LAYERS < (int)SBX_HOLLOW_MOST_LOWERS, "the image is one more");
    if (sbx_holding_paths(boot->home, boot->spec->origin, SBX_ROOT_PART, &self->layers, err) < 0)
        return -1;
    for (size_t i = 0; i < self->layers.count; i++)
        self->base.lowers[self->base.lower_count++] = self->layers.items[i];
    self->base.lowers[self->base.lower_count++] = self->image.root;
    return 0;
}

int sbx_image_root_open(const struct sbx_boot *boot, struct sbx_image_root **out,
                        struct sbx_error *err)
{
    const json_t *policy = boot->spec->policy;
    if (!json_object_get(policy, "image"))
        return 0;
    struct sbx_image_root *self = *out = calloc(1, sizeof *self);
    if (!self)
        return sbx_fail_memory(err);
    self->base = (struct sbx_hollow_base){.is_for_another = sbx_jail_uid() != geteuid(),
                                          .uid = sbx_jail_uid(),
                                          .gid = sbx_jail_gid()};
    if (sbx_image_open(boot, &self->image, err) < 0 || stack_lowers(self, boot, err) < 0)
        return -1;
    snprintf(self->uid, sizeof self->uid, "%d", (int)sbx_json_int(self->image.facts, "uid", 0));
    snprintf(self->gid, sizeof self->gid, "%d", (int)sbx_json_int(self->image.facts, "gid", 0));
    self->has_workspace =
        !sbx_json_string(policy, "workspace") && has_files(self->image.root, SBX_EMPTY_WORKSPACE);
    if (self->has_workspace)
        json_array_append_new(boot->spec->notes,
                              json_string("The image has its own " SBX_EMPTY_WORKSPACE
                                          ", so `sbx changes` does not follow that folder."));
    return sbx_json_int(policy, "disk_mib", 0) ? 0 : make_upper(self, boot->folder, err);
}

void sbx_image_root_close(struct sbx_image_root *root)
{
    if (!root)
        return;
    sbx_image_close(&root->image);
    sbx_names_free(&root->layers);
    free(root->upper);
    free(root->work);
    free(root);
}

int sbx_image_root_hold(const char *cache, const json_t *origin, const char *holder,
                        struct sbx_error *err)
{
    const json_t *chosen = json_object_get(origin, "image");
    return chosen ? sbx_image_hold(cache, chosen, holder, err) : 0;
}

json_t *sbx_image_root_describe(const struct sbx_spec *spec)
{
    const json_t *chosen = json_object_get(spec->policy, "image");
    return json_pack("{s:s, s:s}", "name", sbx_json_text(chosen, "name"), "digest",
                     sbx_json_text(chosen, "digest"));
}

/* As the system's settings, so that `git config --global` still has a file of its own to write. */
static void add_git_settings(struct sbx_sight *sight)
{
    sight->home = (char *)GIT_HOME;
    sbx_sight_add_git_settings(sight);
    sight->home = NULL;
    const struct sbx_place *file = sbx_root_find(&sight->root, GIT_HOME "/.gitconfig");
    if (file && file->kind == SBX_PLACE_TEXT)
        sbx_json_set_text(sight->variables, "GIT_CONFIG_SYSTEM", file->target);
}

void sbx_sight_add_image(struct sbx_sight *sight, const struct sbx_workspace *workspace)
{
    const json_t *facts = sight->image->image.facts;
    SBX_AUTO_FREE char *host_home = sbx_known_folder(SBX_FOLDER_HOME);
    sbx_path_resolve(host_home, &sight->host_home, NULL);
    if (!workspace->is_empty_one)
        add_git_settings(sight);
    const char *home = sbx_json_text(json_object_get(facts, "env"), "HOME");
    sight->home = sbx_copy(*home == '/' ? home : sbx_json_int(facts, "uid", 0) ? "/tmp" : "/root");

    sbx_root_add(&sight->root, (struct sbx_place){SBX_PLACE_SCRATCH, "/dev"});
    sbx_sight_add_devices_and_names(sight);
    /* apt would become another user to download, and there is only one. */
    sbx_root_add(&sight->root, (struct sbx_place){SBX_PLACE_TEXT, APT_SETTINGS,
                                                  "APT::Sandbox::User \"root\";\n"});
}

void sbx_sight_set_image_variables(struct sbx_sight *sight, const struct sbx_workspace *workspace)
{
    const json_t *facts = sight->image->image.facts;
    for (size_t i = 0; i < SBX_COUNT(foreign_variables); i++)
        json_object_del(sight->variables, foreign_variables[i]);
    json_object_update_new(sight->variables,
                           json_pack("{s:s, s:s, s:s}", "PATH", usual_path, "LANG", "C.UTF-8",
                                     "APT_CONFIG", APT_SETTINGS));
    json_object_update(sight->variables, json_object_get(facts, "env"));
    const char *folder = workspace->is_empty_one ? sbx_json_string(facts, "workdir") : NULL;
    sight->first_folder = folder ? folder : workspace->path;
}
