#include "workspace/guarded.h"

#include <string.h>

#include "base/file_tree.h"
#include "base/text.h"

/* Each is a pattern for the end of a path, in any letter case. */
static const struct {
    const char *what;
    const char *ends[20];
} guarded[] = {
    {"sbx settings", {".sbx.yaml", "sbx/config.yaml"}},
    {"editor settings",
     {".vscode", "*.code-workspace", ".idea", ".run", ".vs", ".zed", ".helix", ".devcontainer",
      ".devcontainer.json", ".exrc", ".vimrc", ".nvimrc", ".nvim.lua", ".lazy.lua",
      ".dir-locals.el"}},
    {"agent settings",
     {".mcp.json", ".claude", ".claude.json", ".codex", ".cursor", ".gemini", ".windsurf",
      ".continue", ".roo", ".kiro", ".amazonq", ".opencode", "opencode.json", "opencode.jsonc",
      ".aider.conf.yml", ".github/hooks"}},
    {"git settings or hooks",
     {".gitconfig", ".gitmodules", ".githooks", ".husky", ".pre-commit-config.yaml", "lefthook.yml",
      ".lefthook.yml", ".hg"}},
    {"shell settings",
     {".envrc", ".profile", ".bashrc", ".bash_profile", ".bash_login", ".zshrc", ".zshenv",
      ".zprofile", ".ssh", "mise.toml", ".mise.toml", "mise.local.toml"}},
    {"tool settings",
     {".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", ".cargo/config", ".cargo/config.toml",
      ".gdbinit", ".lldbinit", ".ripgreprc"}},
};

bool sbx_is_git_name(const char *name)
{
    /* Windows and its file systems ignore dots and spaces at the end, and have short names. */
    if (sbx_starts_with_any_case(name, ".git")) {
        const char *rest = name + strlen(".git");
        rest += strspn(rest, ". ");
        return !*rest || *rest == ':' || *rest == '\\';
    }
    return sbx_matches_any_case(name, "git~#");
}

static const char *start_of_part(const char *path, const char *end)
{
    while (end > path && end[-1] != '/')
        end--;
    return end;
}

const char *sbx_guarded_as(const char *path)
{
    const char *name = start_of_part(path, path + strlen(path));
    const char *with_folder = name > path ? start_of_part(path, name - 1) : name;
    /* With this file, git takes a plain folder for a repository and obeys its config. */
    if ((sbx_has_windows_names ? sbx_equal_any_case : sbx_equal)(name, "HEAD"))
        return "part of a git repository";
    for (size_t i = 0; i < SBX_COUNT(guarded); i++)
        for (const char *const *end = guarded[i].ends; *end; end++)
            if (sbx_matches_any_case(strchr(*end, '/') ? with_folder : name, *end))
                return guarded[i].what;
    return NULL;
}

const char *sbx_link_guarded_as(const char *path)
{
    const char *name = start_of_part(path, path + strlen(path));
    for (size_t i = 0; i < SBX_COUNT(guarded); i++)
        for (const char *const *end = guarded[i].ends; *end; end++)
            if (sbx_starts_with_any_case(*end, name) && (*end)[strlen(name)] == '/')
                return guarded[i].what;
    return sbx_guarded_as(path);
}

static const char *next_line(const char *text)
{
    text += strcspn(text, "\n");
    return text + (*text != 0);
}

bool sbx_ignores_no_less(const struct sbx_buf *before, const struct sbx_buf *after)
{
    const char *kept = sbx_buf_text(before);
    const char *line = sbx_buf_text(after);
    if (strlen(kept) != before->size || strlen(line) != after->size)
        return false;
    for (; *line; line = next_line(line)) {
        size_t length = strcspn(line, "\n");
        if (*kept && strcspn(kept, "\n") == length && memcmp(kept, line, length) == 0)
            kept = next_line(kept);
        else if (memchr(line, '!', length) || sbx_starts_with(kept, "\xEF\xBB\xBF"))
            return false; /* a line before a BOM makes that part of a pattern */
    }
    return !*kept;
}
