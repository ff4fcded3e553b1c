#include "unit/support.h"

#include "base/text.h"
#include "ops/policy.h"
#include "ops/spec.h"
#include "ops/table.h"

/* The client does these itself, once the sandbox has booted or before it is asked for. */
static const char *const the_clients_own[] = {
    "command", "command_line", "exposures", "no_wait", "deny", "force_sync_large", NULL,
};

/* NULL if it is refused. */
static json_t *order_for(const struct sbx_op *op, const json_t *args)
{
    struct sbx_error err;
    SBX_AUTO_CONFIG struct sbx_config config = {0};
    struct sbx_context context = {&config, SBX_FOR_LOCAL};
    SBX_AUTO_JSON json_t *options = NULL;
    SBX_AUTO_JSON json_t *policy = NULL;
    SBX_AUTO_JSON json_t *plan = NULL;
    sbx_choose_server(&config, "a-name-that-is-never-looked-up");
    config.values[SBX_SET_NETWORK] = json_string("firewall");
    assert_ok(sbx_spec_to_options(args, &options, &err));
    if (op == &sbx_op_start)
        sbx_plan_sandbox(&context, options, &plan, &err);
    else if (sbx_policy_for(&context, options, &policy, &err) == 0)
        sbx_plan_for_commands(&context, NULL, options, policy, &plan, &err);
    return json_incref(json_object_get(plan, "order"));
}

static json_t *sample_of(const struct sbx_param *param)
{
    json_t *value = param->type.kind == SBX_BOOL     ? json_true()
                    : param->type.kind == SBX_CHOICE ? json_string(param->type.choices[0].name)
                    : param->type.kind == SBX_TEXT   ? json_string("a=b")
                                                     : json_integer(100);
    return param->traits & SBX_REPEATED ? json_pack("[o]", value) : value;
}

static void assert_loses_no_option(const struct sbx_op *op)
{
    SBX_AUTO_JSON json_t *none = json_object();
    SBX_AUTO_JSON json_t *plain = order_for(op, none);
    assert_non_null(plain);
    for (const struct sbx_param *const *param = op->params; *param; param++) {
        SBX_AUTO_JSON json_t *args = json_pack("{s:o}", (*param)->name, sample_of(*param));
        SBX_AUTO_JSON json_t *order = order_for(op, args);
        if (json_equal(order, plain) && !sbx_matches_one_of((*param)->name, the_clients_own))
            fail_msg("through a server, %s would pass over its option %s", op->name,
                     (*param)->name);
    }
}

static void every_option_reaches_the_server_or_is_refused(void **state)
{
    (void)state;
    assert_loses_no_option(&sbx_op_start);
    assert_loses_no_option(&sbx_op_create);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_option_reaches_the_server_or_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
