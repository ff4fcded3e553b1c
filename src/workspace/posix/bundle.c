/* The half of commits.h that needs a confined shell. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "base/posix/fd.h"
#include "base/text.h"
#include "workspace/commits.h"
#include "workspace/lineage.h"
#include "workspace/posix/git.h"

enum {
    SHA1_DIGITS = 40
};

/* Runs confined, in a repository of its own that borrows the host's objects and copies of the
 * sandbox's: not even there does git read the sandbox's config. Its input is "ID REF" for each tip,
 * and "ID" for each of the host's. */
static const char bundle_script[] =
    "git init -q --bare --template= --object-format=$1 /tmp/bundle\n"
    "cd /tmp/bundle\n"
    "ln -s \"$2/objects\" host\n"
    "ln -s \"$3\" sandbox\n"
    "printf '%s\\n' ../host ../sandbox > objects/info/alternates\n"
    "if [ -f \"$2/shallow\" ]; then cat \"$2/shallow\" > shallow; fi\n"
    "while read -r id ref; do\n"
    "    if [ -z \"$ref\" ]; then echo \"^$id\"; continue; fi\n"
    "    git update-ref \"$ref\" \"$id\"\n"
    "    echo \"$ref\"\n"
    "done > revisions\n"
    "git -c core.commitGraph=false -c core.multiPackIndex=false \\\n"
    "    bundle create -q - --stdin < revisions\n";

static char *bundle_path(const struct sbx_workspace_store *store)
{
    return sbx_path_join(store->folder, "commits.bundle");
}

static void add_tips(struct sbx_buf *out, const json_t *commits, bool with_refs)
{
    size_t index = 0;
    const json_t *commit = NULL;
    json_array_foreach(commits, index, commit)
        sbx_buf_printf(out, "%s%s%s\n", sbx_json_text(commit, "commit"), with_refs ? " " : "",
                       with_refs ? sbx_json_text(commit, "ref") : "");
}

/* Of one folder in `objects`: the plain files that the host does not have. */
static int copy_new_objects(const struct sbx_folder *own, const struct sbx_folder *host,
                            const struct sbx_folder *copy, const char *group)
{
    SBX_AUTO_FOLDER struct sbx_folder from = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder known = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder to = SBX_NO_FOLDER;
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (mkdirat(copy->fd, group, S_IRWXU) < 0 || sbx_folder_enter(copy, group, &to) < 0 ||
        sbx_folder_enter(own, group, &from) < 0 || sbx_folder_enter(host, group, &known) < 0 ||
        sbx_folder_list(&from, &names) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        struct sbx_stamp ours;
        struct sbx_stamp theirs;
        if (sbx_stamp_of(&from, name, &ours) < 0 || sbx_stamp_of(&known, name, &theirs) < 0 ||
            (S_ISREG(ours.mode) && !theirs.mode &&
             sbx_copy_entry(&from, name, &ours, &to, name) < 0))
            return -1;
    }
    return 0;
}

/* Without objects/info, which could point git at other places. */
static int export_objects(const struct sbx_workspace_store *store, const char *to,
                          struct sbx_error *err)
{
    const struct sbx_part *part = sbx_part_with_git(store);
    SBX_AUTO_FREE char *inside =
        sbx_relative_join(sbx_relative_to(store->git.host, part->host), "objects/");
    SBX_AUTO_FREE char *on_host = NULL;
    SBX_AUTO_FREE char *objects = sbx_path_join(store->git.host, "objects");
    SBX_AUTO_FOLDER struct sbx_folder root = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder own = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder host = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder copy = SBX_NO_FOLDER;
    SBX_AUTO_NAMES struct sbx_names groups = {0};
    if (sbx_make_folders(to, err) < 0 || sbx_path_resolve(objects, &on_host, err) < 0 ||
        sbx_part_open(part, &root, err) < 0)
        return -1;
    bool is_fine = inside && sbx_folder_of(&root, inside, &own) == 0 &&
                   sbx_folder_open(on_host, false, &host) == 0 &&
                   sbx_folder_open(to, false, &copy) == 0 && sbx_folder_list(&own, &groups) == 0;
    for (size_t i = 0; is_fine && i < groups.count; i++)
        if (strlen(groups.items[i]) == 2 || sbx_equal(groups.items[i], "pack"))
            is_fine = copy_new_objects(&own, &host, &copy, groups.items[i]) == 0;
    return is_fine ? 0 : sbx_fail_os(err, "copy the sandbox's git objects");
}

static int make_bundle(const struct sbx_workspace_store *store, const json_t *commits,
                       const char *scratch, const struct sbx_apply_request *request,
                       struct sbx_error *err)
{
    struct sbx_git git = sbx_git_of(store, request->cancel);
    SBX_AUTO_FREE char *objects = sbx_path_join(scratch, "exported");
    SBX_AUTO_FREE char *input = sbx_path_join(scratch, "tips");
    SBX_AUTO_FREE char *output = bundle_path(store);
    SBX_AUTO_BUF struct sbx_buf tips = {0};
    add_tips(&tips, commits, true);
    if (export_objects(store, objects, err) < 0 || sbx_list_host_tips(&git, &tips, err) < 0 ||
        sbx_replace_file(input, &tips, err) < 0)
        return -1;

    bool is_sha1 = strlen(sbx_json_text(json_array_get(commits, 0), "commit")) == SHA1_DIGITS;
    SBX_AUTO_JSON json_t *argv =
        json_pack("[s, s, s, s, s, s, s]", "sh", "-ec", bundle_script, "sh",
                  is_sha1 ? "sha1" : "sha256", store->git.host, objects);
    SBX_AUTO_JSON json_t *shown = json_pack("[s, s]", store->git.host, objects);
    if (!argv || !shown)
        return sbx_fail_memory(err);
    json_array_extend(shown,
                      json_object_get(json_object_get(store->record, "repository"), "borrowed"));
    return request->confine(request->context,
                            &(struct sbx_confined_command){argv, shown, input, output}, err);
}

/* Not `git fetch`, which before version 2.46 checks no object that comes from a bundle. */
static int index_bundle(const struct sbx_git *git, const char *path, struct sbx_error *err)
{
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping bundle = {0};
    if (sbx_file_map(path, &bundle, err) < 0)
        return -1;
    const uint8_t *gap = bundle.size ? memmem(bundle.data, bundle.size, "\n\n", 2) : NULL;
    SBX_AUTO_FD int pack = open(path, O_RDONLY | O_CLOEXEC);
    if (!gap || lseek(pack, gap + 2 - bundle.data, SEEK_SET) < 0)
        return sbx_fail(err, SBX_FAILED, "%s is not a bundle", path);
    return sbx_git_feed_file(git, SBX_LIST("index-pack", "--strict", "--fix-thin", "--stdin"), pack,
                             NULL, err);
}

/* In a folder of objects that is thrown away afterwards. */
static int verify_bundle(const struct sbx_workspace_store *store, const json_t *commits,
                         const struct sbx_git *git, struct sbx_error *err)
{
    SBX_AUTO_FREE char *bundle = bundle_path(store);
    SBX_AUTO_FREE char *packs = sbx_path_join(git->objects, "pack");
    SBX_AUTO_FREE char *info = sbx_path_join(git->objects, "info");
    SBX_AUTO_FREE char *alternates = sbx_path_join(info, "alternates");
    SBX_AUTO_BUF struct sbx_buf borrowed = {0};
    SBX_AUTO_BUF struct sbx_buf tips = {0};
    sbx_buf_printf(&borrowed, "%s/objects\n", store->git.host);
    add_tips(&tips, commits, false);
    if (sbx_make_folders(packs, err) < 0 || sbx_make_folders(info, err) < 0 ||
        sbx_replace_file(alternates, &borrowed, err) < 0 ||
        sbx_git_run(git, SBX_LIST("bundle", "verify", "-q", bundle), NULL, err) < 0 ||
        index_bundle(git, bundle, err) < 0)
        return -1;
    return sbx_git_feed(git,
                        SBX_LIST("rev-list", "--objects", "--quiet", "--stdin", "--not", "--all"),
                        &tips, NULL, err);
}

int sbx_bundle_commits(const struct sbx_workspace_store *store, const json_t *commits,
                       const struct sbx_apply_request *request, struct sbx_error *err)
{
    SBX_AUTO_FREE char *quarantine = sbx_path_join(store->folder, "quarantine");
    struct sbx_git git = sbx_git_of(store, request->cancel);
    git.objects = quarantine;
    bool is_sound = sbx_remove_tree(quarantine, err) == 0 &&
                    make_bundle(store, commits, quarantine, request, err) == 0 &&
                    verify_bundle(store, commits, &git, err) == 0;
    sbx_remove_tree(quarantine, NULL);
    if (is_sound)
        return 0;
    sbx_fail_within(err, "nothing was applied, as the sandbox's commits cannot be verified");
    return sbx_hint(err, "`sbx apply .` takes the files without the commits");
}

int sbx_import_commits(const struct sbx_workspace_store *store, const json_t *commits,
                       struct sbx_error *err)
{
    struct sbx_git git = sbx_git_of(store, NULL);
    SBX_AUTO_FREE char *bundle = bundle_path(store);
    SBX_AUTO_BUF struct sbx_buf updates = {0};
    size_t index = 0;
    const json_t *commit = NULL;
    json_array_foreach(commits, index, commit)
        sbx_buf_printf(&updates, "update %s %s\n", sbx_json_text(commit, "ref"),
                       sbx_json_text(commit, "commit"));
    if (index_bundle(&git, bundle, err) < 0)
        return -1;
    return sbx_git_feed(&git, SBX_LIST("update-ref", "--no-deref", "--stdin"), &updates, NULL, err);
}
