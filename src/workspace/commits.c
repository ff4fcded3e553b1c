#include "workspace/commits.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "workspace/lineage.h"
#include "workspace/refs.h"

enum {
    LARGEST_REF_FILE = 64 << 20,
    MOST_NEW_REFS = 1000
};

const struct sbx_part *sbx_part_with_git(const struct sbx_workspace_store *store)
{
    return store->git.own ? &store->git : &store->files;
}

static void read_file_of_refs(const struct sbx_folder *root, const char *folder, const char *name,
                              struct sbx_buf *text)
{
    SBX_AUTO_FREE char *path = sbx_relative_join(folder, name);
    SBX_AUTO_FOLDER struct sbx_folder parent = SBX_NO_FOLDER;
    if (!path || sbx_folder_of(root, path, &parent) < 0 ||
        sbx_read_in(&parent, name, LARGEST_REF_FILE, text) < 0)
        sbx_buf_free(text);
}

static void read_loose_refs(const struct sbx_folder *parent, const char *ref, int depth,
                            json_t *refs)
{
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    SBX_AUTO_NAMES struct sbx_names names = {0};
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (!ref || depth > SBX_DEEPEST_FOLDER ||
        sbx_folder_enter(parent, sbx_path_name(ref), &folder) < 0)
        return;
    if (folder.fd < 0 && sbx_read_in(parent, sbx_path_name(ref), BUFSIZ, &text) == 0)
        sbx_read_loose_ref(refs, ref, sbx_buf_text(&text));
    sbx_folder_list(&folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *inner = sbx_relative_join(ref, names.items[i]);
        read_loose_refs(&folder, inner, depth + 1, refs);
    }
}

/* Those that the sandbox has written. A ref that it left alone cannot lead to anything new. */
static int read_refs(const struct sbx_workspace_store *store, json_t *refs, struct sbx_error *err)
{
    const struct sbx_part *part = sbx_part_with_git(store);
    const char *common = sbx_relative_to(store->git.host, part->host);
    const char *git = sbx_relative_to(sbx_git_of(store, NULL).git, part->host);
    if (!part->own || !common || !git)
        return 0;
    SBX_AUTO_FOLDER struct sbx_folder root = SBX_NO_FOLDER;
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    SBX_AUTO_FREE char *loose = sbx_relative_join(common, "refs");
    SBX_AUTO_BUF struct sbx_buf packed = {0};
    SBX_AUTO_BUF struct sbx_buf head = {0};
    if (sbx_part_open(part, &root, err) < 0)
        return -1;
    if (!loose || sbx_folder_of(&root, loose, &folder) < 0)
        return sbx_fail_os(err, "open the sandbox's repository");
    read_file_of_refs(&root, common, "packed-refs", &packed);
    read_file_of_refs(&root, git, "HEAD", &head);
    sbx_read_packed_refs(refs, sbx_buf_text(&packed));
    sbx_read_loose_ref(refs, "HEAD", sbx_buf_text(&head));
    read_loose_refs(&folder, "refs", 0, refs);
    return 0;
}

int sbx_list_host_tips(const struct sbx_git *git, struct sbx_buf *tips, struct sbx_error *err)
{
    return sbx_git_run(git, SBX_LIST("for-each-ref", "--format=%(objectname)"), tips, err);
}

/* Makes their ids keys of `ids`. */
static int gather_host_tips(const struct sbx_git *git, json_t *ids, struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf tips = {0};
    if (sbx_list_host_tips(git, &tips, err) < 0)
        return -1;
    for (size_t at = 0, length; at < tips.size; at += length + 1) {
        length = strcspn(tips.data + at, "\n");
        if (json_object_setn_nocheck(ids, tips.data + at, length, json_true()) < 0)
            return sbx_fail_memory(err);
    }
    return 0;
}

static bool host_reaches(const struct sbx_git *git, const char *id)
{
    SBX_AUTO_BUF struct sbx_buf beyond = {0};
    return sbx_git_run(git, SBX_LIST("rev-list", "-n1", id, "--not", "--all", "--"), &beyond,
                       NULL) == 0 &&
           !beyond.size;
}

static json_t *describe_commit(const struct sbx_workspace_store *store, const char *ref,
                               const json_t *id)
{
    SBX_AUTO_FREE char *run = sbx_path_parent(store->folder);
    const char *branch = sbx_relative_to(ref, "refs/heads");
    const char *tag = sbx_relative_to(ref, "refs");
    return json_pack("{s:o, s:O}", "ref",
                     sbx_json_format("refs/sbx/%s/%s", run ? sbx_path_name(run) : "run",
                                     branch ? branch
                                     : tag  ? tag
                                            : ref),
                     "commit", id);
}

int sbx_find_commits(const struct sbx_workspace_store *store, const struct sbx_cancel *cancel,
                     json_t **commits, struct sbx_error *err)
{
    struct sbx_git git = sbx_git_of(store, cancel);
    SBX_AUTO_JSON json_t *refs = json_object();
    SBX_AUTO_JSON json_t *found = json_array();
    SBX_AUTO_JSON json_t *tips = json_object();
    if ((sbx_exists(git.git) && read_refs(store, refs, err) < 0) ||
        (json_object_size(refs) && gather_host_tips(&git, tips, err) < 0))
        return -1;
    size_t asked = 0;
    const char *ref = NULL;
    const json_t *id = NULL;
    json_object_foreach(refs, ref, id) {
        if (json_object_get(tips, json_string_value(id)))
            continue;
        if (++asked > MOST_NEW_REFS) {
            sbx_fail(err, SBX_NO_CAPACITY, "the sandbox made over %d branches and tags",
                     MOST_NEW_REFS);
            return sbx_hint(err, "`sbx apply .` takes the files without the commits");
        }
        if (!host_reaches(&git, json_string_value(id)))
            json_array_append_new(found, describe_commit(store, ref, id));
    }
    return sbx_cancel_check(cancel, err) < 0 ? -1 : sbx_json_give(SBX_TAKE(found), commits, err);
}
