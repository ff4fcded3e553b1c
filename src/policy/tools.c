#include "policy/tools.h"

#include "base/text.h"

static const char *const usual_tools[] = {
    "bun",        "bundle", "cargo",  "cc",     "clang",  "clang++", "cmake",   "corepack",
    "ctest",      "deno",   "dotnet", "g++",    "gcc",    "gem",     "git",     "git-lfs",
    "go",         "gofmt",  "gradle", "java",   "javac",  "jq",      "just",    "make",
    "meson",      "mvn",    "ninja",  "node",   "npm",    "npx",     "perl",    "php",
    "pip",        "pip3",   "pnpm",   "poetry", "pytest", "python",  "python3", "python3.#",
    "python3.##", "rg",     "ruby",   "ruff",   "rustc",  "rustup",  "tox",     "tsc",
    "uv",         "uvx",    "yarn",   "zig",    NULL};

bool sbx_policy_wants_tool(const json_t *policy, const char *name)
{
    const json_t *tools = json_object_get(policy, "tools");
    if (!sbx_json_bool(policy, "tools_alone") &&
        sbx_json_holds_text(json_object_get(policy, "more_tools"), name))
        return true;
    return json_array_size(tools) ? sbx_json_holds_text(tools, name)
                                  : sbx_matches_one_of(name, usual_tools);
}
