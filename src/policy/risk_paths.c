#include "policy/risk_paths.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "policy/risk_rules.h"

/* The variables whose meaning is known. ~ is the home folder, and . the current one. */
static const struct {
    const char *names;
    const char *path;
} variables[] = {
    {"~|$HOME|${HOME}|${HOME:?}|%USERPROFILE%|$env:USERPROFILE|$env:HOME", "~"},
    {"$PWD|${PWD}|%CD%", "."},
    {"%SystemDrive%|%HOMEDRIVE%|$env:SystemDrive", "C:"},
    {"%SystemRoot%|%windir%|$env:SystemRoot|$env:windir", "C:/Windows"},
    {"%ProgramFiles%|$env:ProgramFiles", "C:/Program Files"},
    {"$PROFILE|$PROFILE.*", "~/Documents/PowerShell/profile.ps1"},
    {"$TMPDIR|${TMPDIR}|${TMPDIR:-*}|%TEMP%|%TMP%|$env:TEMP|$env:TMP", "/tmp"},
};

static const char system_folders[] =
    "/bin|/boot|/dev|/etc|/home|/lib|/lib64|/opt|/root|/sbin|/srv|/usr|/usr/bin|/usr/lib|/var|"
    "/Windows|/Windows/System32|/Users|/Program Files|/Program Files (x86)|/ProgramData";
static const char disks[] = "/dev/sd*|/dev/hd*|/dev/vd*|/dev/xvd*|/dev/nvme*|/dev/mmcblk*|/dev/md*|"
                            "/dev/dm-*|/dev/mapper/*|/dev/disk*|/dev/rdisk*|*/PhysicalDrive#*";
static const char shell_profiles[] =
    "*/.profile|*/.bashrc|*/.bash_profile|*/.bash_login|*/.bash_logout|*/.bash_aliases|*/.zshrc|"
    "*/.zshenv|*/.zprofile|*/.zlogin|*/.kshrc|*/.cshrc|*/.tcshrc|*/.config/fish/*|*profile.ps1|"
    "/etc/profile|/etc/profile.d/*|/etc/bash.bashrc|*/.ssh/authorized_keys|*/.ssh/rc";
static const char agent_settings[] =
    "*/.claude|*/.claude/*|*/.claude.json|*/.mcp.json|*/.codex|*/.codex/*|*/.cursor|*/.cursor/*|"
    "*/.gemini|*/.gemini/*|*/.windsurf/*|*/.continue/*|*/.roo/*|*/.kiro/*|*/.amazonq/*|"
    "*/.opencode/*|*/opencode.json*|*/.aider.conf.yml|*/.vscode/mcp.json|*/.github/hooks/*|"
    "*/.sbx.yaml|*/sbx/config.yaml";

static bool has_drive(const char *path)
{
    return isalpha((uint8_t)path[0]) && path[1] == ':';
}

static void add_parts(struct sbx_buf *path, const char *text)
{
    for (size_t length; *(text += strspn(text, "/\\")); text += length) {
        length = strcspn(text, "/\\");
        if (length == 2 && sbx_starts_with(text, "..")) {
            size_t end = path->size;
            while (end && path->data[end - 1] != '/')
                end--;
            sbx_buf_truncate(path, end ? end - 1 : path->size);
        } else if (length != 1 || *text != '.') {
            sbx_buf_add_text(path, !path->size && has_drive(text) ? "" : "/");
            sbx_buf_add(path, text, length);
        }
    }
}

bool sbx_locate(const struct sbx_scene *scene, const char *folder, const char *word,
                struct sbx_buf *out)
{
    char first[32];
    size_t length = strcspn(word, "/\\");
    snprintf(first, sizeof first, "%.*s", (int)SBX_MIN(length, sizeof first), word);
    const char *start = word;
    const char *rest = "";
    for (size_t i = 0; strchr("~$%", *word) && i < SBX_COUNT(variables); i++) {
        if (sbx_is_one_of(first, variables[i].names)) {
            start = variables[i].path;
            rest = word + length;
        }
    }
    bool is_relative = *start != '/' && *start != '\\' && *start != '~' && !has_drive(start);
    if (*start == '~')
        add_parts(out, scene->home ? scene->home : "/home/~");
    else if (is_relative && folder)
        add_parts(out, folder);
    add_parts(out, start + (*start == '~'));
    add_parts(out, rest);
    return (folder || !is_relative) && !strpbrk(start, "$%") && !strpbrk(rest, "$%") &&
           !out->failed;
}

/* Whether `path` is `folder` or below it, up to the first wildcard in either. */
static bool may_lie_within(const char *path, const char *folder)
{
    for (; *folder; path++, folder++) {
        if (strchr("*?[{", *folder) || (*path && strchr("*?[{", *path)))
            return true;
        if (tolower((uint8_t)*path) != tolower((uint8_t)*folder))
            return false;
    }
    return !*path || *path == '/';
}

static bool overlaps(const char *path, const char *host_path)
{
    SBX_AUTO_BUF struct sbx_buf other = {0};
    add_parts(&other, host_path ? host_path : "");
    return !path || may_lie_within(path, sbx_buf_text(&other)) ||
           may_lie_within(sbx_buf_text(&other), path);
}

bool sbx_reaches_host(const struct sbx_scene *scene, const char *path)
{
    for (size_t i = 0; i < json_array_size(scene->writable); i++)
        if (overlaps(path, json_string_value(json_array_get(scene->writable, i))))
            return true;
    return scene->writes_workspace && overlaps(path, scene->workspace);
}

static bool is_same(const char *path, const char *other)
{
    SBX_AUTO_BUF struct sbx_buf plain = {0};
    add_parts(&plain, other ? other : "");
    return other && sbx_equal_any_case(path, sbx_buf_text(&plain));
}

bool sbx_is_root(const struct sbx_scene *scene, const char *path)
{
    const char *name = strrchr(path, '/');
    bool means_all = name && (sbx_equal(name, "/*") || sbx_equal(name, "/*.*"));
    SBX_AUTO_FREE char *folder =
        sbx_format("%.*s", means_all ? (int)(name - path) : INT32_MAX, path);
    if (!folder)
        return true;
    if (!scene->writes_workspace && is_same(folder, scene->workspace))
        return false; /* a project may be kept in /srv, and its copy is not the host's */
    const char *on_drive = folder + (has_drive(folder) ? 2 : 0);
    return !*on_drive || sbx_is_one_of(on_drive, system_folders) ||
           is_same(folder, scene->home ? scene->home : "/home/~");
}

bool sbx_is_disk(const char *path)
{
    return sbx_is_one_of(path, disks);
}

bool sbx_is_shell_profile(const char *path)
{
    return sbx_is_one_of(path, shell_profiles);
}

bool sbx_is_agent_setting(const char *path)
{
    return sbx_is_one_of(path, agent_settings);
}
