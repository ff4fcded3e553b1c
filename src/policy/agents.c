#include "policy/agents.h"

#include <string.h>

#include "base/text.h"

/* For those that work with any of the big providers. */
#define MODEL_HOSTS \
    "api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com", "openrouter.ai"
#define MODEL_KEYS "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"
#define USUAL_SIZE .cpu_millis = 2000, .memory_mib = 4096

/* `unattended` turns off an agent's own questions and its own sandbox, which cannot be nested in
 * ours. `env` turns off updates and telemetry, which the list of hosts would refuse. */
static const struct sbx_agent agents[] = {
    {"codex", "Codex", "codex", "@openai/codex", .image = "docker/sandbox-templates:codex",
     USUAL_SIZE, .hosts = SBX_LIST("api.openai.com", "auth.openai.com", "chatgpt.com"),
     .secrets = SBX_LIST("CODEX_API_KEY", "OPENAI_API_KEY"),
     .unattended =
         SBX_LIST("exec", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox")},

    {"claude", "Claude Code", "claude", "@anthropic-ai/claude-code",
     .image = "docker/sandbox-templates:claude-code", USUAL_SIZE,
     .hosts = SBX_LIST("api.anthropic.com", "claude.ai", "platform.claude.com"),
     .secrets = SBX_LIST("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"),
     .env = SBX_LIST("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "IS_SANDBOX=1"),
     .unattended = SBX_LIST("--dangerously-skip-permissions"), .task_flag = "-p"},

    {"opencode", "OpenCode", "opencode", "opencode-ai", .image = "ghcr.io/anomalyco/opencode",
     USUAL_SIZE, .hosts = SBX_LIST("opencode.ai", "models.dev", MODEL_HOSTS),
     .secrets = SBX_LIST("OPENCODE_API_KEY", MODEL_KEYS, "GEMINI_API_KEY"),
     .env = SBX_LIST("OPENCODE_DISABLE_AUTOUPDATE=1"), .unattended = SBX_LIST("run")},

    {"pi", "Pi", "pi", "@earendil-works/pi-coding-agent", .image = "node:22",
     .image_lacks_it = true, USUAL_SIZE, .hosts = SBX_LIST(MODEL_HOSTS),
     .secrets = SBX_LIST(MODEL_KEYS, "GEMINI_API_KEY"), .env = SBX_LIST("PI_OFFLINE=1"),
     .task_flag = "-p"},

    {"aider", "Aider", "aider", .install = "pipx install aider-chat", .image = "paulgauthier/aider",
     USUAL_SIZE, .hosts = SBX_LIST(MODEL_HOSTS), .secrets = SBX_LIST(MODEL_KEYS, "GEMINI_API_KEY"),
     .env = SBX_LIST("AIDER_ANALYTICS=false", "AIDER_CHECK_UPDATE=false"),
     .unattended = SBX_LIST("--yes-always"), .task_flag = "--message"},

    {"goose", "Goose", "goose", .install = "brew install block-goose-cli",
     .image = "ghcr.io/block/goose", USUAL_SIZE, .hosts = SBX_LIST(MODEL_HOSTS),
     .secrets = SBX_LIST(MODEL_KEYS, "GOOGLE_API_KEY"), .env = SBX_LIST("GOOSE_DISABLE_KEYRING=1"),
     .unattended = SBX_LIST("run", "--no-session"), .task_flag = "--text"},

    /* Its shortest name, cmd, is taken on Windows. */
    {"commandcode", "CommandCode", "commandcode", "command-code", .image = "node:22",
     .image_lacks_it = true, USUAL_SIZE, .hosts = SBX_LIST("api.commandcode.ai"),
     .secrets = SBX_LIST("COMMAND_CODE_API_KEY"),
     .unattended = SBX_LIST("--yolo", "--skip-onboarding"), .task_flag = "-p"},
};

/* "claude-code" is "Claude Code", and "command-code" is "CommandCode". */
static bool is_spelled_like(const char *a, const char *b)
{
    for (;; a++, b++) {
        a += strspn(a, " -_");
        b += strspn(b, " -_");
        if (!*a || !*b || (*a | ' ') != (*b | ' '))
            return !*a && !*b;
    }
}

int sbx_agent_find(const char *name, const struct sbx_agent **out, struct sbx_error *err)
{
    struct sbx_suggestion suggestion = {name};
    SBX_AUTO_BUF struct sbx_buf names = {0};
    for (const struct sbx_agent *agent = agents; agent < agents + SBX_COUNT(agents); agent++) {
        if (is_spelled_like(name, agent->name) || is_spelled_like(name, agent->title)) {
            *out = agent;
            return 0;
        }
        sbx_suggest(&suggestion, agent->name);
        sbx_buf_add_item(&names, ", ", agent->name);
    }
    sbx_fail(err, SBX_INVALID_REQUEST, "there is no agent profile \"%.80s\"", name);
    return suggestion.best ? sbx_hint(err, "did you mean %s?", suggestion.best)
                           : sbx_hint(err, "there are %s", sbx_buf_text(&names));
}

json_t *sbx_agent_installation(const struct sbx_agent *agent)
{
    return agent->package ? sbx_json_format("npm install -g %s", agent->package)
                          : json_string(agent->install);
}

json_t *sbx_agents_describe(void)
{
    json_t *all = json_array();
    for (const struct sbx_agent *agent = agents; agent < agents + SBX_COUNT(agents); agent++)
        json_array_append_new(
            all, json_pack("{s:s, s:s, s:s, s:o, s:s, s:{s:i, s:i}, s:o, s:o}", "name", agent->name,
                           "title", agent->title, "executable", agent->executable, "install",
                           sbx_agent_installation(agent), "image", agent->image, "resources",
                           "cpu_millis", agent->cpu_millis, "memory_mib", agent->memory_mib,
                           "hosts", sbx_json_from_list(agent->hosts), "secrets",
                           sbx_json_from_list(agent->secrets)));
    return all;
}
