#include "cli/invocation.h"

#include "base/text.h"
#include "cli/commands.h"
#include "ops/argv.h"
#include "ops/remote.h"
#include "ops/table.h"

void sbx_invocation_free(struct sbx_invocation *invocation)
{
    json_decref(invocation->given);
    free(invocation->topic);
    free(invocation->server);
}

static const struct sbx_param json_flag = {"json", .type = {SBX_BOOL}};
static const struct sbx_param *const global_flags[] = {
    &json_flag,
    &(const struct sbx_param){"help", .type = {SBX_BOOL}, .other_name = "h"},
    &(const struct sbx_param){"version", .type = {SBX_BOOL}},
    &(const struct sbx_param){"server"},
    NULL,
};

static int take_switch(json_t *given, const char *name, bool *is_on, struct sbx_error *err)
{
    const json_t *word = json_object_get(given, name);
    SBX_AUTO_JSON json_t *value = NULL;
    if (word && sbx_value_from_json(&(struct sbx_type){SBX_BOOL}, word, &value, err) < 0)
        return sbx_fail_within(err, "--%s", name);
    json_object_del(given, name);
    *is_on = json_is_true(value);
    return 0;
}

/* Flags may come before the command too; these are the ones whose value could be taken for it. */
static size_t find_word(const struct sbx_names *words, size_t at)
{
    static const char *const with_value[] = {"--sandbox", "--server",   "--backend", "--provider",
                                             "--network", "--toolsets", NULL};
    while (at < words->count && words->items[at][0] == '-')
        at += sbx_matches_one_of(words->items[at], with_value) ? 2 : 1;
    return SBX_MIN(at, words->count);
}

static char *join_words(const char *first, const char *second)
{
    return second && sbx_command_has_second_word(first) ? sbx_format("%s %s", first, second)
                                                        : sbx_copy(first);
}

int sbx_invocation_parse(const struct sbx_names *words, struct sbx_invocation *invocation,
                         struct sbx_error *err)
{
    static const struct sbx_param topic = {"topic", .traits = SBX_POSITIONAL};
    static const struct sbx_param subtopic = {"subtopic", .traits = SBX_POSITIONAL};
    const struct sbx_op no_op = {"sbx",
                                 .params = (const struct sbx_param *[]){&topic, &subtopic, NULL}};

    /* Until the words make sense, any --json among them decides how to complain. */
    for (size_t i = 1; i < words->count && !sbx_equal(words->items[i], "--"); i++)
        invocation->json |= sbx_equal(words->items[i], "--json");
    size_t at = find_word(words, 1);
    const char *first = words->items[at];
    size_t second =
        first && sbx_command_has_second_word(first) ? find_word(words, at + 1) : words->count;
    SBX_AUTO_FREE char *command = join_words(first, words->items[second]);
    bool is_own = !command || sbx_equal(command, "help") || sbx_equal(command, "version");
    bool is_family = sbx_command_is_family(command); /* which has help, and nothing else */
    if (!is_own && !is_family && sbx_command_find(command, &invocation->op, err) < 0)
        return -1;

    /* The arguments lie before, between and after the command's words. */
    const struct sbx_op *op = invocation->op ? invocation->op : &no_op;
    json_t *given = invocation->given = json_object();
    const size_t bounds[] = {0, at, second, words->count};
    for (size_t i = 1; i < SBX_COUNT(bounds); i++) {
        size_t start = bounds[i - 1] + 1;
        if (start < bounds[i] && sbx_parse_argv(op, global_flags, words->items + start,
                                                bounds[i] - start, given, err) < 0)
            return -1;
    }
    if (take_switch(given, "json", &invocation->json, err) < 0 ||
        take_switch(given, "version", &invocation->version, err) < 0 ||
        take_switch(given, "help", &invocation->help, err) < 0)
        return -1;
    if (sbx_op_takes(op, "json")) /* a server prints for itself */
        sbx_json_set_bool(given, "json", invocation->json);
    invocation->version |= sbx_equal(command, "version");
    invocation->help |= is_own;
    if (is_family && !invocation->help)
        return sbx_command_find(command, &invocation->op, err);
    invocation->topic =
        is_own ? join_words(sbx_json_string(given, "topic"), sbx_json_string(given, "subtopic"))
               : SBX_TAKE(command);
    invocation->server = sbx_copy(sbx_json_string(given, "server"));
    json_object_del(given, "server");
    return 0;
}

bool sbx_invocation_parse_command(const struct sbx_names *words, struct sbx_invocation *invocation)
{
    static const struct sbx_param *const flags[] = {&json_flag, NULL};
    struct sbx_error err;
    const struct sbx_op *op = sbx_equal(words->items[1], "job") ? &sbx_op_job : &sbx_op_exec;
    *invocation = (struct sbx_invocation){op, .given = json_object()};
    return sbx_parse_argv(op, flags, words->items + 2, words->count - 2, invocation->given, &err) ==
               0 &&
           !json_object_get(invocation->given, sbx_param_no_wait.name) &&
           take_switch(invocation->given, "json", &invocation->json, &err) == 0;
}
