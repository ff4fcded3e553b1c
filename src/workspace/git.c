#include "workspace/git.h"

#include <string.h>

#include "base/path.h"
#include "base/text.h"

/* Even the host's own hooks may run files of the project, which an earlier apply has changed. */
static const char *const inert[] = {"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false",
                                    "-c", "protocol.allow=never",     NULL};

struct sbx_git sbx_git_of(const struct sbx_workspace_store *store, const struct sbx_cancel *cancel)
{
    const json_t *repository = json_object_get(store->record, "repository");
    return (struct sbx_git){store->files.host, sbx_json_string(repository, "top"),
                            sbx_json_string(repository, "git"), .cancel = cancel};
}

bool sbx_has_ignore_rules(const char *folder)
{
    SBX_AUTO_FREE char *rules = sbx_path_join(folder, ".gitignore");
    return sbx_exists(rules);
}

int sbx_git_without_repository(const char *scratch, struct sbx_git *git, struct sbx_error *err)
{
    SBX_AUTO_FREE char *objects = sbx_path_join(scratch, "objects");
    SBX_AUTO_FREE char *refs = sbx_path_join(scratch, "refs");
    SBX_AUTO_FREE char *head = sbx_path_join(scratch, "HEAD");
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_text(&text, "ref: refs/heads/main\n");
    *git = (struct sbx_git){git->folder, git->folder, scratch, .cancel = git->cancel};
    return sbx_make_folders(objects, err) < 0 || sbx_make_folders(refs, err) < 0
               ? -1
               : sbx_replace_file(head, &text, err);
}

int sbx_git_run(const struct sbx_git *git, const char *const *words, struct sbx_buf *output,
                struct sbx_error *err)
{
    return sbx_git_feed(git, words, NULL, output, err);
}

void sbx_git_spell_out(const struct sbx_git *git, const char *program, const char *const *words,
                       const char *argv[static SBX_MOST_GIT_WORDS])
{
    const char *const *parts[] = {
        SBX_LIST(program, "-C", git->folder, "--git-dir", git->git, "--work-tree", git->top), inert,
        words};
    size_t count = 0;
    for (size_t i = 0; i < SBX_COUNT(parts); i++)
        for (const char *const *word = parts[i]; *word && count < SBX_MOST_GIT_WORDS - 1; word++)
            argv[count++] = *word;
    argv[count] = NULL;
}

int sbx_git_judge(const char *const *words, unsigned status, const char *complaint,
                  struct sbx_error *err)
{
    return status <= !*complaint ? 0
                                 : sbx_fail(err, SBX_FAILED, "git %s: %.*s", words[0],
                                            (int)strcspn(complaint, "\r\n"), complaint);
}
