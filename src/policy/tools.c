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

static bool is_among(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (sbx_equal(name, json_string_value(json_array_get(names, i))))
            return true;
    return false;
}

bool sbx_policy_wants_tool(const json_t *policy, const char *name)
{
    const json_t *tools = json_object_get(policy, "tools");
    if (!sbx_json_bool(policy, "tools_alone") &&
        is_among(json_object_get(policy, "more_tools"), name))
        return true;
    return json_array_size(tools) ? is_among(tools, name) : sbx_matches_one_of(name, usual_tools);
}
