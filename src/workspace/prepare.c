/* Chooses a workspace's mode, makes its folders, and plans its mounts. */
#include <errno.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "policy/policy.h"
#include "workspace/guarded.h"
#include "workspace/lineage.h"
#include "workspace/system.h"
#include "workspace/wiring.h"

struct preparation {
    const struct sbx_workspace_request *request;
    const json_t *repository;
    const char *source; /* these three resolved, and with slashes like all paths here */
    char *home;
    char *store;
    struct sbx_names hidden;
    struct sbx_names guarded;
    struct sbx_error *err;
};

static void preparation_free(struct preparation *self)
{
    free(self->home);
    free(self->store);
    sbx_names_free(&self->hidden);
    sbx_names_free(&self->guarded);
}

/* The most that the sandbox sees of the project. */
static const char *top_of(const struct preparation *self)
{
    return self->repository ? sbx_json_text(self->repository, "top") : self->source;
}

static void find_obstacle(const struct preparation *self, const char *lower, struct sbx_buf *why)
{
    if (self->request->no_overlay)
        sbx_buf_add_text(why, self->request->no_overlay);
    else
        sbx_find_overlay_obstacle(lower, self->home, self->store, why);
}

static int choose_mode(const struct preparation *self, json_t *record)
{
    const char *mode = sbx_json_text(self->request->policy, "workspace_mode");
    SBX_AUTO_BUF struct sbx_buf why = {0};
    if (!self->source) {
        sbx_json_set_text(record, "mode", "copy");
        return 0;
    }
    if (sbx_equal(mode, "auto") || sbx_equal(mode, "overlay"))
        find_obstacle(self, self->source, &why);
    if (why.size && sbx_equal(mode, "overlay")) {
        sbx_fail(self->err, SBX_UNSUPPORTED, "%s cannot have an overlay: %s", self->source,
                 why.data);
        return sbx_hint(self->err, "use --workspace-mode copy, or auto");
    }
    if (why.size && sbx_can_mount)
        json_object_set_new(
            record, "reason",
            sbx_json_format("The workspace is a copy, not an overlay: %s.", why.data));
    sbx_json_set_text(record, "mode",
                      why.size                  ? "copy"
                      : sbx_equal(mode, "auto") ? "overlay"
                                                : mode);
    return 0;
}

/* The host's git obeys what is in a repository's folder, so even `direct` never writes there. */
static void choose_git_mode(const struct preparation *self, json_t *record)
{
    const char *mode = sbx_json_text(record, "mode");
    const char *common = sbx_json_string(self->repository, "common");
    if (!common || !sbx_can_mount || sbx_equal(mode, "read-only") ||
        (sbx_path_within(common, self->source) && !sbx_equal(mode, "direct")))
        return;
    SBX_AUTO_BUF struct sbx_buf why = {0};
    find_obstacle(self, common, &why);
    bool wants_copy = sbx_equal(sbx_json_text(self->request->policy, "workspace_mode"), "copy");
    sbx_json_set_text(record, "git_mode", why.size || wants_copy ? "copy" : "overlay");
}

/* For a link, what it leads to, if the sandbox could get there. */
static int add_found(const struct preparation *self, const char *path, const char *within,
                     struct sbx_names *found)
{
    SBX_AUTO_FREE char *resolved = NULL;
    if (sbx_path_resolve(path, &resolved, NULL) < 0 ||
        !sbx_path_within(sbx_with_slashes(resolved), within))
        return 0;
    return sbx_names_add(found, SBX_TAKE(resolved), self->err);
}

/* Finds what is denied by name, and with `guards` what must stay read-only. */
static int search(struct preparation *self, const struct sbx_folder *folder, const char *path,
                  bool guards, int depth)
{
    const json_t *deny_names = json_object_get(self->request->policy, "deny_names");
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_folder_list_some(folder, guards ? NULL : sbx_policy_denies_name, deny_names, &names) <
        0)
        return sbx_fail_os(self->err, "list %s", path);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        SBX_AUTO_FREE char *inner_path = sbx_relative_join(path, name);
        SBX_AUTO_FOLDER struct sbx_folder inner = SBX_NO_FOLDER;
        if (!inner_path)
            return sbx_fail_memory(self->err);
        if (sbx_folder_descend(folder, name, depth, &inner) < 0 && errno != EACCES)
            return sbx_fail_os(self->err, "search %s", inner_path);
        bool is_guarded = guards && sbx_path_within(path, self->source) &&
                          (sbx_is_git_name(name) || sbx_guarded_as(inner_path));
        bool is_denied = sbx_is_denied_by_name(deny_names, folder, name);
        bool is_skipped = is_denied || sbx_is_git_name(name) || sbx_equal(inner_path, self->home);
        if (is_denied && sbx_path_within(self->source, inner_path))
            return sbx_fail(self->err, SBX_INVALID_REQUEST,
                            "%s is denied, and the workspace is in it", inner_path);
        if ((is_guarded && add_found(self, inner_path, self->source, &self->guarded) < 0) ||
            (is_denied && add_found(self, inner_path, top_of(self), &self->hidden) < 0) ||
            (inner.fd >= 0 && !is_skipped &&
             search(self, &inner, inner_path, guards && !is_guarded, depth + 1) < 0))
            return -1;
    }
    return sbx_cancel_check(self->request->cancel, self->err);
}

static int find_covered(struct preparation *self, bool is_direct)
{
    SBX_AUTO_FREE char *home = sbx_copy(self->home);
    if (sbx_refuse_own_folder(self->source, self->home, self->err) < 0)
        return -1;
    if (sbx_path_within(self->home, top_of(self)) &&
        sbx_names_add(&self->hidden, SBX_TAKE(home), self->err) < 0)
        return -1;
    bool denies = json_array_size(json_object_get(self->request->policy, "deny_names"));
    const char *start = denies ? top_of(self) : self->source;
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    if (!denies && !is_direct)
        return 0;
    return sbx_folder_open(start, false, &folder) < 0 ? sbx_fail_os(self->err, "open %s", start)
                                                      : search(self, &folder, start, is_direct, 0);
}

static int find_wired(struct preparation *self, const struct sbx_workspace *workspace)
{
    SBX_AUTO_JSON json_t *wired = NULL;
    if (sbx_equal(workspace->mode, "direct") &&
        sbx_find_wired(workspace->store, self->request->cancel, &wired, self->err) < 0)
        return -1;
    const char *relative = NULL;
    const json_t *what = NULL;
    json_object_foreach(wired, relative, what) {
        SBX_AUTO_FREE char *path = sbx_relative_join(self->source, relative);
        bool is_covered =
            workspace->store->git.host && sbx_relative_to(path, workspace->store->git.host);
        /* Nothing can be mounted on a link, and one on the way leads to more than is wired. */
        struct sbx_file_info info;
        bool is_link = sbx_file_info(path, &info, NULL) == 0 && info.kind == SBX_LINK;
        if (!is_covered && !is_link && !sbx_guarded_as(relative) &&
            add_found(self, path, self->source, &self->guarded) < 0)
            return -1;
    }
    return 0;
}

static int fill_part(const struct preparation *self, struct sbx_part *part)
{
    SBX_AUTO_FOLDER struct sbx_folder host = SBX_NO_FOLDER;
    struct sbx_stamp original = {0};
    if (!part->own || self->request->resumes)
        return 0;
    if (part->host &&
        (sbx_folder_open(part->host, false, &host) < 0 || sbx_stamp_of(&host, "", &original) < 0))
        return sbx_fail_os(self->err, "open %s", part->host);
    if (sbx_make_own_folder(part->own, original.mode, self->request, self->err) < 0 ||
        sbx_inherit_part(self->request, part, self->err) < 0)
        return -1;
    if (!part->is_copy || !part->host)
        return 0;

    SBX_AUTO_VISIT struct sbx_visit visit = SBX_NO_VISIT;
    visit.cancel = self->request->cancel;
    bool any_size = sbx_json_bool(self->request->policy, "force_sync_large") ||
                    sbx_holding_part(self->request->origin, sbx_copy_part(part).text);
    if (sbx_visit_begin(part, &visit, self->err) < 0 ||
        (!any_size && sbx_copy_check_size(&visit) < 0) || sbx_copy_update(&visit) < 0)
        return -1;
    return sbx_ledger_save(visit.ledger, self->err);
}

/* Takes the mount's strings. */
static void add_mount(struct sbx_buf *list, struct sbx_mount mount)
{
    list->failed |= !mount.at || (mount.kind != SBX_MOUNT_HIDDEN && !mount.source) ||
                    (mount.kind == SBX_MOUNT_OVERLAY && (!mount.upper || !mount.work));
    sbx_with_separators(mount.at);
    sbx_with_separators(mount.source);
    sbx_buf_add(list, &mount, sizeof mount);
}

static void show(struct sbx_buf *list, const char *path)
{
    add_mount(list, (struct sbx_mount){SBX_MOUNT_READ_ONLY, sbx_copy(path), sbx_copy(path)});
}

static void mount_part(const struct preparation *self, const struct sbx_part *part, const char *at,
                       struct sbx_buf *list)
{
    struct sbx_mount mount = {SBX_MOUNT_WRITABLE, sbx_copy(at),
                              sbx_copy(part->is_copy ? part->own : part->host)};
    if (sbx_equal(sbx_json_text(self->request->policy, "workspace_mode"), "read-only")) {
        mount.kind = SBX_MOUNT_READ_ONLY;
    } else if (part->own && !part->is_copy) {
        mount.kind = SBX_MOUNT_OVERLAY;
        mount.upper = sbx_copy(part->own);
        mount.work = sbx_format("%s.work", part->own);
    }
    list->failed |= sbx_lay_mount(self->request, part, &mount, self->err) < 0;
    add_mount(list, mount);
}

static void mount_git(const struct preparation *self, const struct sbx_part *git, bool is_direct,
                      struct sbx_buf *list)
{
    static const char *const obeyed[] = {"config", "hooks"};
    if (!git->host || (!git->own && !is_direct && sbx_path_within(git->host, self->source)))
        return;
    if (!git->own && !self->request->origin) {
        show(list, git->host);
        return;
    }
    mount_part(self, git, git->host, list);
    /* A write there would be lost, which one who chose `direct` would not expect. */
    for (size_t i = 0; is_direct && i < SBX_COUNT(obeyed); i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(git->host, obeyed[i]);
        struct sbx_file_info info;
        if (sbx_file_info(path, &info, NULL) == 0 && info.kind != SBX_LINK)
            show(list, path);
    }
}

/* A read-only workspace has no folder of its own to put it in. */
static void mount_masked_index(const struct preparation *self, struct sbx_buf *list)
{
    SBX_AUTO_FREE char *masked = sbx_path_join(self->store, SBX_MASKED_INDEX);
    if (sbx_exists(masked))
        add_mount(list,
                  (struct sbx_mount){SBX_MOUNT_READ_ONLY,
                                     sbx_path_join(sbx_json_text(self->repository, "git"), "index"),
                                     SBX_TAKE(masked)});
}

/* A volatile overlay leaves a mark there that refuses a second mount. */
static int make_work_folder(const struct preparation *self, const char *path)
{
    return self->request->resumes && sbx_remove_tree(path, self->err) < 0
               ? -1
               : sbx_make_folders(path, self->err);
}

static int plan_mounts(const struct preparation *self, struct sbx_workspace *workspace)
{
    const struct sbx_part *git = &workspace->store->git;
    const json_t *borrowed = json_object_get(self->repository, "borrowed");
    bool is_direct = sbx_equal(workspace->mode, "direct");
    bool git_is_outermost = git->host && sbx_path_within(self->source, git->host);
    struct sbx_buf list = {0};
    for (size_t i = 0; i < json_array_size(borrowed); i++)
        show(&list, json_string_value(json_array_get(borrowed, i)));
    if (self->source && !sbx_equal(top_of(self), self->source))
        show(&list, top_of(self));
    if (git_is_outermost)
        mount_git(self, git, is_direct, &list);
    mount_part(self, &workspace->store->files, workspace->path, &list);
    for (size_t i = 0; i < self->guarded.count; i++)
        if (!sbx_equal(self->guarded.items[i], git->host))
            show(&list, self->guarded.items[i]);
    if (!git_is_outermost)
        mount_git(self, git, is_direct, &list);
    if (sbx_equal(workspace->mode, "read-only"))
        mount_masked_index(self, &list);
    for (size_t i = 0; i < self->hidden.count; i++)
        if (!workspace->store->files.is_copy || !self->source ||
            !sbx_path_within(self->hidden.items[i], self->source))
            add_mount(&list, (struct sbx_mount){SBX_MOUNT_HIDDEN, sbx_copy(self->hidden.items[i])});

    workspace->mounts = (void *)list.data;
    workspace->mount_count = list.size / sizeof *workspace->mounts;
    if (list.failed)
        return sbx_fail_memory(self->err);
    for (size_t i = 0; i < workspace->mount_count; i++)
        if (workspace->mounts[i].work && make_work_folder(self, workspace->mounts[i].work) < 0)
            return -1;
    return 0;
}

/* On Windows that is any link, so that it is worth a word. */
static void explain_missing(struct sbx_workspace *workspace)
{
    SBX_AUTO_SHORTLIST struct sbx_shortlist missing = {0};
    sbx_copy_name_missing(&workspace->store->files, &missing);
    if (!missing.count)
        return;
    json_object_set_new(workspace->store->record, "reason",
                        sbx_json_format("The copy lacks what is a link or cannot be read: %s.",
                                        sbx_shortlist_finish(&missing)));
    workspace->reason = sbx_json_string(workspace->store->record, "reason");
}

static int prepare(struct preparation *self, struct sbx_workspace **workspace)
{
    struct sbx_error *err = self->err;
    SBX_AUTO_JSON json_t *record = NULL;
    if (sbx_begin_record(self->request->policy, &record, err) < 0 ||
        sbx_inherit_record(self->request, self->store, record, err) < 0)
        return -1;
    const json_t *repository = json_object_get(record, "repository");
    self->repository = json_is_object(repository) ? repository : NULL;
    self->source = sbx_json_string(record, "source");
    bool has_mode = sbx_json_string(record, "mode");
    if ((!has_mode && choose_mode(self, record) < 0) ||
        (self->source &&
         find_covered(self, sbx_equal(sbx_json_text(record, "mode"), "direct")) < 0) ||
        sbx_find_denied_in_layers(self->request, record, &self->hidden, err) < 0)
        return -1;
    if (!has_mode)
        choose_git_mode(self, record);
    /* Mount points are made at these paths, and must not pass for the sandbox's work. */
    for (size_t i = 0; i < self->hidden.count; i++)
        sbx_json_append(record, "left_out", json_string(self->hidden.items[i]));

    SBX_AUTO_FREE char *file = sbx_path_join(self->store, SBX_RECORD_FILE);
    if (sbx_store_load(self->store, json_incref(record), workspace, err) < 0 ||
        fill_part(self, &(*workspace)->store->files) < 0 ||
        fill_part(self, &(*workspace)->store->git) < 0 || find_wired(self, *workspace) < 0 ||
        sbx_checkout_note((*workspace)->store, err) < 0 ||
        (!self->request->resumes &&
         sbx_make_masks((*workspace)->store, self->request->cancel, err) < 0) ||
        plan_mounts(self, *workspace) < 0)
        return -1;
    if (sbx_has_windows_names)
        explain_missing(*workspace);
    return sbx_json_write_file(file, record, err);
}

int sbx_workspace_prepare(const struct sbx_workspace_request *request, struct sbx_workspace **out,
                          struct sbx_error *err)
{
    SBX_AUTO(preparation_free)
    struct preparation self = {request, .err = err};
    SBX_AUTO_FREE char *store = sbx_store_folder(request->run);
    SBX_AUTO_WORKSPACE struct sbx_workspace *workspace = NULL;
    bool is_new = !request->resumes;
    if ((is_new && (sbx_remove_tree(store, err) < 0 || sbx_make_folder(store, err) < 0)) ||
        sbx_path_resolve(store, &self.store, err) < 0 ||
        sbx_path_resolve(request->home, &self.home, err) < 0)
        return -1;
    sbx_with_slashes(self.home);
    sbx_with_slashes(self.store);
    if (prepare(&self, &workspace) < 0) {
        if (is_new)
            sbx_remove_tree(store, NULL);
        return -1;
    }
    *out = SBX_TAKE(workspace);
    return 0;
}
