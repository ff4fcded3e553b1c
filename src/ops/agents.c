/* agent list and agent run. A run is a job whose options a profile fills in. */
#include "policy/agents.h"

#include "base/path.h"
#include "base/program.h"
#include "base/system.h"
#include "base/text.h"
#include "flow/exec.h"
#include "ops/policy.h"
#include "ops/spec.h"
#include "ops/table.h"
#include "policy/presets.h"
#include "report/terminal.h"

enum {
    UNATTENDED_TIMEOUT_MS = 60 * 60 * 1000
};

static const struct sbx_param agent_name = {"agent", "NAME", "A profile, such as claude or codex",
                                            .traits = SBX_POSITIONAL | SBX_REQUIRED,
                                            .audience = SBX_FOR_AGENTS};
static const struct sbx_param task = {"task", "TEXT", "What it is to do, asking nothing",
                                      .audience = SBX_FOR_AGENTS};
static const struct sbx_param arguments = {
    "args", "-- ARGUMENT…", "More arguments for the agent",
    .traits = SBX_AFTER_DASHES | SBX_REPEATED | SBX_MAY_BE_EMPTY, .audience = SBX_FOR_AGENTS};
static const struct sbx_param timeout = {"timeout",
                                         "T",
                                         "End it after this long (default: a preset's; or never at "
                                         "the command line, otherwise an hour)",
                                         {SBX_DURATION},
                                         .audience = SBX_FOR_AGENTS};
static const struct sbx_param network = {
    "network",
    "MODE",
    "Network access (default: the settings', or for the user the profile's hosts)",
    {SBX_CHOICE, sbx_network_choices},
    .audience = SBX_FOR_AGENTS};
static const struct sbx_param apply = {
    "apply", NULL, "If the agent succeeds, bring its changes to the host", {SBX_BOOL}};
static const struct sbx_param keep = {"keep", NULL, "Leave the sandbox running", {SBX_BOOL}};

static bool is_on_server(const struct sbx_context *context)
{
    return context->audience & SBX_FOR_REMOTE || sbx_config_text(context->config, SBX_SET_URL);
}

static int list(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    json_t *agents = sbx_agents_describe();
    size_t index = 0;
    json_t *agent = NULL;
    json_array_foreach(is_on_server(request->context) ? NULL : agents, index, agent) {
        SBX_AUTO_FREE char *path = sbx_program_on_path(sbx_json_text(agent, "executable"));
        sbx_json_set_bool(agent, "installed", path);
    }
    return sbx_json_give(json_pack("{s:o}", "agents", agents), result, err);
}

static void render_words(const json_t *agent, const char *key, struct sbx_buf *out)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    const json_t *words = json_object_get(agent, key);
    for (size_t i = 0; i < json_array_size(words); i++)
        sbx_buf_add_item(&text, " ", json_string_value(json_array_get(words, i)));
    sbx_line(out, "  %-10s %s", key, sbx_buf_text(&text));
}

static void render_list(const json_t *result, struct sbx_buf *out)
{
    size_t index = 0;
    const json_t *agent = NULL;
    json_array_foreach(json_object_get(result, "agents"), index, agent) {
        bool is_missing = json_is_false(json_object_get(agent, "installed"));
        const json_t *resources = json_object_get(agent, "resources");
        sbx_line(out, "%-12s %s%s%s", sbx_json_text(agent, "name"), sbx_json_text(agent, "title"),
                 is_missing ? ", not installed: " : "",
                 is_missing ? sbx_json_text(agent, "install") : "");
        render_words(agent, "secrets", out);
        render_words(agent, "hosts", out);
        sbx_line(out, "  %-10s %s", "image", sbx_json_text(agent, "image"));
        sbx_line(out, "  %-10s %g cores, %d MiB", "limits",
                 (double)sbx_json_int(resources, "cpu_millis", 0) / 1000,
                 (int)sbx_json_int(resources, "memory_mib", 0));
    }
}

const struct sbx_op sbx_op_agent_list = {
    .name = "agent list",
    .group = SBX_GROUP_COMMANDS,
    .summary = "List the coding agents that can run in a sandbox, and what each needs",
    .examples = SBX_LIST("sbx agent list"),
    .audience = SBX_FOR_AGENTS,
    .run = list,
    .render = render_list,
    .tools = SBX_TOOLS({"agent_list", SBX_TOOLSET_CODE, SBX_READ_ONLY}),
    .fields = SBX_FIELDS({"agents", "array"}),
};

/* A job in the making. */
struct launch {
    const struct sbx_context *context;
    const struct sbx_agent *agent;
    json_t *options;
    json_t *rules;            /* of the presets in force */
    struct sbx_config config; /* with the workspace's own file */
};

static void launch_free(struct launch *self)
{
    json_decref(self->options);
    json_decref(self->rules);
    sbx_config_free(&self->config);
}

static void add_all(json_t *options, const char *key, const char *const *words)
{
    for (; words && *words; words++)
        sbx_json_append(options, key, json_string(*words));
}

static int read_users_policy(struct launch *self, struct sbx_error *err)
{
    bool has_no_folder = self->context->audience & SBX_FOR_REMOTE;
    if (!has_no_folder && !json_object_get(self->options, "workspace") &&
        self->context->base_folder)
        sbx_json_set_text(self->options, "workspace", self->context->base_folder);
    SBX_AUTO_FREE char *workspace = NULL;
    if (!has_no_folder &&
        sbx_path_resolve(sbx_json_string(self->options, "workspace"), &workspace, NULL) == 0 &&
        sbx_config_read_repository(&self->config, workspace, err) < 0)
        return -1;
    SBX_AUTO_JSON json_t *names = json_array();
    json_array_extend(names, self->config.values[SBX_SET_DEFAULT_PRESETS]);
    json_array_extend(names, json_object_get(self->options, "preset"));
    return sbx_presets_compose(self->config.presets, names, &self->rules, err);
}

/* A preset's `off` is only its default, but a setting is the user's word. */
static enum sbx_network choose_network(const struct launch *self)
{
    const char *asked = sbx_json_string(self->options, "network");
    enum sbx_network by_preset = sbx_network_from_name(sbx_json_text(self->rules, "network"));
    enum sbx_network chosen = SBX_MAX(by_preset, SBX_NETWORK_ALLOWLIST);
    enum sbx_network set = SBX_NETWORK_OFF;
    if (asked)
        return sbx_network_from_name(asked);
    if (sbx_json_bool(self->options, "offline") || sbx_json_bool(self->rules, "offline"))
        return SBX_NETWORK_OFF;
    if (!sbx_config_network(&self->config, &set))
        return chosen;
    return self->config.network_is_only_a_limit ? SBX_MIN(chosen, set) : SBX_MAX(by_preset, set);
}

/* Only for the user: anyone else gets what the user's settings give to every sandbox. */
static void grant_needs(struct launch *self)
{
    enum sbx_network mode = choose_network(self);
    sbx_json_set_text(self->options, "network", sbx_network_name(mode));
    if (mode == SBX_NETWORK_ALLOWLIST)
        add_all(self->options, "allow", self->agent->hosts);
    for (const char *const *name = self->agent->secrets; *name; name++) {
        SBX_AUTO_FREE char *value = sbx_environment(*name);
        if (value)
            sbx_json_append(self->options, "secret", json_string(*name));
    }
}

static void add_limit(struct launch *self, const char *key, int usual)
{
    if (json_object_get(self->options, key) || json_object_get(self->rules, key))
        return;
    sbx_json_set_int(self->options, key, usual);
    sbx_json_set_bool(json_object_get(self->options, "unasked"), key, true);
}

static void add_defaults(struct launch *self)
{
    const struct sbx_agent *agent = self->agent;
    json_t *options = self->options;
    SBX_AUTO_JSON json_t *own_variables = json_incref(json_object_get(options, "env"));
    json_object_set_new(options, "env", json_array());
    add_all(options, "env", agent->env);
    json_array_extend(json_object_get(options, "env"), own_variables);
    json_object_update_missing_new(
        options, json_pack("{s:s, s:{}, s:[s, s*]}", "agent_id", agent->name, "unasked",
                           "more_tools", agent->executable, agent->package ? "node" : NULL));
    add_limit(self, "cpu_millis", agent->cpu_millis);
    add_limit(self, "memory_mib", agent->memory_mib);
    if (self->context->audience != SBX_FOR_LOCAL && !json_object_get(self->rules, "timeout"))
        json_object_update_missing_new(options,
                                       json_pack("{s:i}", "timeout", UNATTENDED_TIMEOUT_MS));
}

static void add_command(struct launch *self)
{
    const struct sbx_context *context = self->context;
    const struct sbx_agent *agent = self->agent;
    json_t *options = self->options;
    bool takes_own_image = is_on_server(context) && !json_object_get(options, "image");
    if (takes_own_image)
        sbx_json_set_text(options, "image", agent->image);
    add_all(options, "argv",
            takes_own_image && agent->image_lacks_it
                ? (const char *[]){"npx", "--yes", "--package", agent->package, NULL}
                : NULL);
    sbx_json_append(options, "argv", json_string(agent->executable));
    const char *text = sbx_json_string(options, "task");
    add_all(options, "argv", text ? agent->unattended : NULL);
    json_array_extend(json_object_get(options, "argv"), json_object_get(options, "args"));
    json_object_del(options, "args");
    if (text) {
        add_all(options, "argv", (const char *[]){agent->task_flag, NULL});
        /* A list of things to do must not pass for an option. */
        sbx_json_append(options, "argv", sbx_json_format("%s%s", *text == '-' ? " " : "", text));
    } else if (context->is_foreground && context->on_output && sbx_is_terminal(SBX_STDIN) &&
               sbx_is_terminal(SBX_STDOUT)) {
        json_object_update_missing_new(options, json_pack("{s:b}", "terminal", true));
    }
}

static bool has_secret(const struct launch *self, struct sbx_buf *names)
{
    bool has_one = false;
    for (const char *const *name = self->agent->secrets; *name; name++) {
        has_one |= sbx_json_holds_text(json_object_get(self->options, "secret"), *name) ||
                   sbx_json_holds_text(json_object_get(self->rules, "secret"), *name);
        sbx_buf_add_item(names, ", ", *name);
    }
    return has_one;
}

static void explain_failure(const struct launch *self, json_t *result)
{
    const struct sbx_agent *agent = self->agent;
    bool is_user = self->context->audience == SBX_FOR_LOCAL;
    if (sbx_json_int(result, "exit_code", -1) == SBX_STATUS_NOT_FOUND) {
        SBX_AUTO_JSON json_t *command = sbx_agent_installation(agent);
        sbx_json_append(result, "notes",
                        sbx_json_format("%s is installed with `%s`.", agent->title,
                                        json_string_value(command)));
        return;
    }
    SBX_AUTO_BUF struct sbx_buf names = {0};
    if (!has_secret(self, &names))
        sbx_json_append(
            result, "notes",
            sbx_json_format("%s was given no secret, and takes one of %s. %s", agent->title,
                            sbx_buf_text(&names),
                            is_user ? "Export it first."
                                    : "Only the user can pass one on, in a default preset."));
    if (sbx_network_from_name(sbx_json_text(result, "network")) < SBX_NETWORK_ALLOWLIST)
        sbx_json_append(result, "notes",
                        sbx_json_format("%s could not reach %s, as the network is %s. %s",
                                        agent->title, agent->hosts[0],
                                        sbx_json_text(result, "network"),
                                        is_user ? "--network allowlist gives it its hosts."
                                                : "Only the user can change that, with `network` "
                                                  "and `allow` in config.yaml."));
}

static int run(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    const struct sbx_context *context = request->context;
    SBX_AUTO(launch_free)
    struct launch self = {context, .options = json_deep_copy(request->args),
                          .config = sbx_config_copy(context->config)};
    if (!self.options)
        return sbx_fail_memory(err);
    if (sbx_agent_find(sbx_json_text(self.options, "agent"), &self.agent, err) < 0 ||
        read_users_policy(&self, err) < 0)
        return -1;
    if (context->audience == SBX_FOR_LOCAL)
        grant_needs(&self);
    add_defaults(&self);
    add_command(&self);
    if (sbx_op_job.run(&(struct sbx_request){context, self.options}, result, err) < 0)
        return -1;
    sbx_json_set_text(*result, "agent", self.agent->name);
    if (sbx_op_job.exit_status(*result))
        explain_failure(&self, *result);
    return 0;
}

static int check_run(const json_t *args, struct sbx_error *err)
{
    return sbx_agent_find(sbx_json_text(args, "agent"), &(const struct sbx_agent *){NULL}, err);
}

static void render_run(const json_t *result, struct sbx_buf *out)
{
    sbx_op_job.render(result, out);
}

static int status_of_run(const json_t *result)
{
    return sbx_op_job.exit_status(result);
}

const struct sbx_op sbx_op_agent_run = {
    .name = "agent run",
    .group = SBX_GROUP_COMMANDS,
    .summary =
        "Run a coding agent on the current folder, in a sandbox that keeps its changes apart",
    .details =
        "It is `sbx job` with the agent that is installed here, the hosts that it needs, and "
        "those of its secrets that you have exported. Without a task it is interactive.",
    .examples = SBX_LIST("sbx agent run claude --task 'Make the tests pass'", "sbx agent run codex",
                         "sbx agent run aider --offline -- --version"),
    .params = SBX_PARAMS(&agent_name, &task, &arguments, &timeout, &sbx_param_terminal, &apply,
                         &keep, SBX_POLICY_PARAMS, &sbx_param_image, &sbx_param_backend, &network,
                         &sbx_param_offline, &sbx_param_allow, &sbx_param_block, SBX_RISK_PARAMS,
                         SBX_WINDOWS_SANDBOX_PARAMS),
    .audience = SBX_FOR_AGENTS,
    .passes_status = true,
    .check = check_run,
    .run = run,
    .render = render_run,
    .exit_status = status_of_run,
    .tools = SBX_TOOLS({"agent_run", SBX_TOOLSET_CODE,
                        SBX_OPEN_WORLD | SBX_MAY_TAKE_LONG | SBX_NEEDS_ROOTS,
                        "It gets only the network and the secrets that the user's settings give. "
                        "Pass its `sandbox` to sandbox_changes and sandbox_apply.",
                        "see its output and notes, and tell the user what it lacks"}),
    .fields = SBX_FIELDS({"agent", "string"}, {"sandbox", "string"}, {"exit_code", "integer?"},
                         {"stdout", "string"}, {"stderr", "string"}, {"changes", "array"}),
};
