/* Which files are carried into a guest, and whether they can be. */
#include <string.h>

#include "base/path.h"
#include "base/text.h"
#include "base/winpath.h"
#include "wire/cargo.h"
#include "workspace/cargo.h"
#include "workspace/git.h"
#include "workspace/guarded.h"

enum {
    LARGEST_MIB = 512,
    ENTRY_BYTES = 4096
};

struct survey {
    const struct sbx_cargo_request *request;
    struct sbx_cargo *cargo;
    struct sbx_part part; /* for what is left out */
    uint64_t bytes;
    struct sbx_shortlist links;
    struct sbx_error *err;
};

void sbx_cargo_free(struct sbx_cargo **variable)
{
    SBX_AUTO_FREE struct sbx_cargo *cargo = SBX_TAKE(*variable);
    if (!cargo)
        return;
    json_decref(cargo->record);
    json_decref(cargo->injected);
    sbx_names_free(&cargo->paths);
}

const char *sbx_cargo_source(const struct sbx_cargo *cargo)
{
    return sbx_json_string(cargo->record, "path");
}

/* Where letter case does not count, git's spelling need not be the disk's. */
static char *key_of(const char *folder, const char *name)
{
    char *key = sbx_relative_join(folder, name);
    if (key && sbx_has_windows_names)
        sbx_to_lower(key);
    return key;
}

/* Sets each path to true, and the folders above it to false. A folder that is true is a submodule
 * or another repository. */
static int ask_git(const struct survey *self, const struct sbx_git *git, const char *path,
                   json_t *wanted)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_git_run(git, SBX_LIST("ls-files", "-zco", "--exclude-standard"), &text, self->err) < 0)
        return sbx_fail_within(self->err, "cannot tell which files are ignored");
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1) {
        SBX_AUTO_FREE char *key = key_of(path, text.data + at);
        size_t length = key ? strlen(key) - sbx_ends_with_any_case(key, "/") : 0;
        bool is_fine = key && json_object_setn_nocheck(wanted, key, length, json_true()) == 0;
        for (size_t i = strlen(path) + 1; is_fine && i < length; i++)
            is_fine = key[i] != '/' || json_object_setn_nocheck(wanted, key, i, json_false()) == 0;
        if (!is_fine)
            return sbx_fail_memory(self->err);
    }
    return 0;
}

/* The tracked and unignored paths in the folder at `path`. Leaves NULL if that is all of them. */
static int find_wanted(const struct survey *self, const char *path, const json_t *repository,
                       json_t **out)
{
    SBX_AUTO_FREE char *folder = sbx_path_join(self->part.host, path);
    SBX_AUTO_JSON json_t *wanted = json_object();
    struct sbx_git git = {folder, sbx_json_string(repository, "top"),
                          sbx_json_string(repository, "git"), .cancel = self->request->cancel};
    if (repository && ask_git(self, &git, path, wanted) < 0)
        return -1;
    /* Nothing at all is the answer for a folder that the repository around it ignores. */
    if (json_object_size(wanted) || (repository && sbx_equal(git.top, git.folder)))
        return sbx_json_give(SBX_TAKE(wanted), out, self->err);
    if (!sbx_has_ignore_rules(folder))
        return 0;
    SBX_AUTO_FREE char *empty = sbx_path_join(self->request->home, "empty.git");
    if (sbx_git_without_repository(empty, &git, self->err) < 0 ||
        ask_git(self, &git, path, wanted) < 0)
        return -1;
    return sbx_json_give(SBX_TAKE(wanted), out, self->err);
}

static int refuse_name(const struct survey *self, const char *path, const char *problem)
{
    sbx_fail(self->err, SBX_INVALID_REQUEST, "%s cannot be copied to Windows: the name %s", path,
             problem);
    return sbx_hint(self->err, "rename it, or leave it out with --deny or .gitignore");
}

/* `taken` has the names in its folder so far. */
static int check_name(const struct survey *self, const char *path, json_t *taken)
{
    SBX_AUTO_FREE char *name = sbx_copy(strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    if (!name)
        return sbx_fail_memory(self->err);
    if (sbx_file_name_problem(name))
        return refuse_name(self, path, sbx_file_name_problem(name));
    sbx_to_lower(name);
    if (json_object_get(taken, name))
        return refuse_name(self, path, "differs from another only in letter case");
    return json_object_set_new(taken, name, json_true()) < 0 ? sbx_fail_memory(self->err) : 0;
}

static int count_in(struct survey *self, const char *path, uint64_t size)
{
    self->bytes += SBX_MAX(size, ENTRY_BYTES);
    if (self->bytes > (uint64_t)LARGEST_MIB << 20 &&
        !sbx_json_bool(self->request->policy, "force_sync_large")) {
        sbx_fail(self->err, SBX_INVALID_REQUEST,
                 "%s is over %d MiB, too large to copy into the sandbox unasked",
                 sbx_cargo_source(self->cargo), LARGEST_MIB);
        return sbx_hint(self->err, "pass --force-sync-large, or --deny what is not needed");
    }
    if (self->cargo->paths.count == SBX_CARGO_MOST_RECORDS)
        return sbx_fail(self->err, SBX_INVALID_REQUEST, "%s holds more than the limit of %d files",
                        sbx_cargo_source(self->cargo), SBX_CARGO_MOST_RECORDS);
    return sbx_names_add(&self->cargo->paths, sbx_copy(path), self->err);
}

/* What is denied may be a link, and then what it leads to is denied with it. */
static int leave_out_target(const struct survey *self, const char *path)
{
    SBX_AUTO_FREE char *whole = sbx_relative_join(self->part.host, path);
    SBX_AUTO_FREE char *resolved = NULL;
    sbx_path_resolve(whole, &resolved, NULL);
    const char *target = sbx_relative_to(sbx_with_slashes(resolved), self->part.host);
    if (!target || sbx_equal(target, path) || sbx_is_left_out(&self->part, target) ||
        json_array_append_new(json_object_get(self->cargo->record, "left_out"),
                              json_string(resolved)) == 0)
        return 0;
    return sbx_fail(self->err, SBX_INVALID_REQUEST,
                    "%s is denied, and leads to a name that is not UTF-8", whole);
}

static int survey_folder(struct survey *self, const struct sbx_folder *folder, const char *path,
                         const json_t *wanted, int depth);

static int descend(struct survey *self, const struct sbx_folder *parent, const char *name,
                   const char *path, const json_t *wanted, int depth)
{
    SBX_AUTO_FOLDER struct sbx_folder folder = SBX_NO_FOLDER;
    SBX_AUTO_JSON json_t *its_own = NULL;
    struct sbx_stamp git = {0};
    if (sbx_folder_descend(parent, name, depth, &folder) < 0 ||
        sbx_stamp_of(&folder, ".git", &git) < 0)
        return sbx_fail_os(self->err, "open %s/%s", self->part.host, path);
    SBX_AUTO_FREE char *key = key_of("", path);
    if (wanted && !(git.mode && sbx_json_bool(wanted, key)))
        return survey_folder(self, &folder, path, wanted, depth);
    SBX_AUTO_FREE char *whole = sbx_path_join(sbx_cargo_source(self->cargo), path);
    SBX_AUTO_JSON json_t *repository =
        git.mode ? sbx_find_repository(whole, json_object_get(self->request->policy, "roots"))
                 : NULL;
    return find_wanted(self, path, repository, &its_own) < 0
               ? -1
               : survey_folder(self, &folder, path, its_own, depth);
}

static int survey_folder(struct survey *self, const struct sbx_folder *folder, const char *path,
                         const json_t *wanted, int depth)
{
    bool for_windows = self->request->for_windows;
    SBX_AUTO_NAMES struct sbx_names names = {0};
    SBX_AUTO_JSON json_t *taken = json_object();
    if (sbx_folder_list(folder, &names) < 0)
        return sbx_fail_os(self->err, "list %s/%s", self->part.host, path);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        SBX_AUTO_FREE char *inner = sbx_relative_join(path, name);
        SBX_AUTO_FREE char *key = key_of(path, name);
        struct sbx_stamp stamp;
        if (!inner || !key)
            return sbx_fail_memory(self->err);
        bool is_denied = sbx_is_denied_by_name(self->part.deny_names, folder, name);
        if (is_denied && leave_out_target(self, inner) < 0)
            return -1;
        if (is_denied || (wanted && !json_object_get(wanted, key)) || sbx_is_git_name(name) ||
            sbx_is_left_out(&self->part, inner))
            continue;
        if (sbx_stamp_of(folder, name, &stamp) < 0)
            return sbx_fail_os(self->err, "look at %s/%s", self->part.host, inner);
        if (S_ISLNK(stamp.mode) && (for_windows || sbx_has_windows_names)) {
            sbx_shortlist_add(&self->links, inner);
        } else if (for_windows && check_name(self, inner, taken) < 0) {
            return -1;
        } else if (S_ISREG(stamp.mode) || S_ISLNK(stamp.mode) || S_ISDIR(stamp.mode)) {
            if (count_in(self, inner, stamp.size) < 0 ||
                (S_ISDIR(stamp.mode) && descend(self, folder, name, inner, wanted, depth + 1) < 0))
                return -1;
        }
    }
    return sbx_cancel_check(self->request->cancel, self->err);
}

/* A denied link may lead to something that had been counted in by then. */
static int survey_top(struct survey *self, const struct sbx_folder *top, const json_t *wanted)
{
    size_t left_out = json_array_size(self->part.left_out);
    if (survey_folder(self, top, "", wanted, 0) < 0)
        return -1;
    if (json_array_size(self->part.left_out) == left_out)
        return 0;
    sbx_names_free(&self->cargo->paths);
    sbx_shortlist_free(&self->links);
    self->bytes = self->links.count = 0;
    return survey_folder(self, top, "", wanted, 0);
}

static int refuse_links(struct survey *self)
{
    sbx_fail(self->err, SBX_INVALID_REQUEST, "links cannot be copied %s Windows: %s",
             self->request->for_windows ? "to" : "from", sbx_shortlist_finish(&self->links));
    return sbx_hint(self->err,
                    "replace each with a copy, or leave it out with --deny or .gitignore");
}

static int survey_workspace(struct survey *self, const char *given)
{
    const json_t *policy = self->request->policy;
    SBX_AUTO_FREE char *home = NULL;
    SBX_AUTO_FOLDER struct sbx_folder top = SBX_NO_FOLDER;
    SBX_AUTO_JSON json_t *wanted = NULL;
    if (sbx_make_folders(self->request->home, self->err) < 0 ||
        sbx_path_resolve(self->request->home, &home, self->err) < 0 ||
        sbx_refuse_own_folder(given, home, self->err) < 0 ||
        sbx_begin_record(policy, &self->cargo->record, self->err) < 0)
        return -1;
    json_t *record = self->cargo->record;
    sbx_json_set_text(record, "mode", "copy");
    sbx_json_append(record, "left_out", json_string(sbx_with_slashes(home)));
    self->part = (struct sbx_part){sbx_json_text(record, "source"),
                                   .left_out = json_object_get(record, "left_out"),
                                   .deny_names = json_object_get(policy, "deny_names")};
    for (size_t i = 0; i < json_array_size(self->part.left_out); i++) {
        const char *denied = json_string_value(json_array_get(self->part.left_out, i));
        if (sbx_relative_to(self->part.host, denied))
            return sbx_fail(self->err, SBX_INVALID_REQUEST,
                            "%s is denied, and the workspace is in it", denied);
    }
    if (sbx_folder_open(given, false, &top) < 0)
        return sbx_fail_os(self->err, "open %s", given);
    json_t *repository = json_object_get(record, "repository");
    if (find_wanted(self, "", json_is_object(repository) ? repository : NULL, &wanted) < 0 ||
        survey_top(self, &top, wanted) < 0)
        return -1;
    return self->links.count ? refuse_links(self) : 0;
}

/* On Linux, the policy has taken C:\x for a path within the workspace. */
static int plan_injection(const struct survey *self, const json_t *item)
{
    SBX_AUTO_FREE char *given = sbx_with_slashes(sbx_copy(sbx_json_text(item, "to")));
    const char *inside = sbx_relative_to(given, self->part.host);
    const char *to = inside ? inside : given;
    if (!given)
        return sbx_fail_memory(self->err);
    bool is_placed = sbx_starts_with(to, "~/") ||
                     (self->request->for_windows ? sbx_winpath_is_absolute(to) : *to == '/');
    if (!is_placed && (!inside || (self->request->for_windows && strpbrk(to, "\\:")))) {
        sbx_fail(self->err, SBX_INVALID_REQUEST, "the sandbox has no place like %s", to);
        return sbx_hint(self->err, "say where it goes, with slashes: --inject FILE:config/NAME "
                                   "for the workspace, or FILE:~/NAME");
    }
    json_t *planned = json_pack("{s:s, s:s, s:b}", "from", sbx_json_text(item, "from"), "to", to,
                                "is_placed", is_placed);
    return json_array_append_new(self->cargo->injected, planned) < 0 ? sbx_fail_memory(self->err)
                                                                     : 0;
}

static int check_mode(const char *mode, struct sbx_error *err)
{
    if (!mode || sbx_equal(mode, "auto") || sbx_equal(mode, "copy"))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED,
             "this sandbox gets a copy of the workspace, so its mode cannot be %s", mode);
    return sbx_hint(err, "use --workspace-mode copy, which leaves your files untouched");
}

int sbx_cargo_survey(const struct sbx_cargo_request *request, struct sbx_cargo **out,
                     struct sbx_error *err)
{
    const char *given = sbx_json_string(request->policy, "workspace");
    const json_t *injected = json_object_get(request->policy, "inject");
    if (check_mode(sbx_json_string(request->policy, "workspace_mode"), err) < 0)
        return -1;
    if (!given && !json_array_size(injected))
        return 0;
    SBX_AUTO_CARGO struct sbx_cargo *cargo = calloc(1, sizeof *cargo);
    if (!cargo)
        return sbx_fail_memory(err);
    *cargo = (struct sbx_cargo){.injected = json_array(), .cancel = request->cancel};
    struct survey self = {request, cargo, .err = err};
    int status = given ? survey_workspace(&self, given) : 0;
    sbx_shortlist_free(&self.links);
    for (size_t i = 0; status == 0 && i < json_array_size(injected); i++)
        status = plan_injection(&self, json_array_get(injected, i));
    if (status == 0)
        *out = SBX_TAKE(cargo);
    return status;
}
