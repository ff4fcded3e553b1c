/* What sbx asks of a cluster, and what it makes of the answers. */
#include "unit/json_text.h"

#include "backend/kubernetes/judge.h"
#include "backend/kubernetes/manifests.h"

#define STATUS(members) "{'spec': {'nodeName': 'n'}, 'status': {" members "}}"
#define CONTAINER(state) "'containerStatuses': [{'state': {" state "}}]"
#define RUNS "'podIP': '10.0.0.1', " CONTAINER("'running': {}")
#define CONDITION(type, status, reason)                                              \
    "'conditions': [{'type': '" type "', 'status': '" status "', 'reason': '" reason \
    "', 'message': 'm'}]"

static int judge(const char *text, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *pod = json_of(text);
    int state = sbx_judge_pod(pod, err);
    return state > 0 && sbx_judge_node(pod, err) < 0 ? -1 : state;
}

static void a_pod_runs_once_it_has_a_container_and_an_address(void **state)
{
    (void)state;
    assert_int_equal(judge("{}", NULL), 0);
    assert_int_equal(judge(STATUS(CONTAINER("'waiting': {'reason': 'ContainerCreating'}")), NULL),
                     0);
    assert_int_equal(judge(STATUS(CONTAINER("'running': {}")), NULL), 0);
    assert_int_equal(judge(STATUS(RUNS), NULL), 1);
    assert_int_equal(
        judge(STATUS(RUNS ", " CONDITION("DisruptionTarget", "False", "Evicted")), NULL), 1);
}

static void each_ending_is_named(void **state)
{
    (void)state;
    static const struct {
        const char *pod;
        enum sbx_code code;
        const char *words;
    } cases[] = {
        {STATUS(CONDITION("PodScheduled", "False", "Unschedulable")), SBX_NO_CAPACITY,
         "no node can take the pod (Unschedulable: m)"},
        {STATUS("'phase': 'Failed', 'reason': 'OutOfpods'"), SBX_NO_CAPACITY, "no room"},
        {STATUS(CONTAINER("'waiting': {'reason': 'ErrImagePull'}")), SBX_NOT_FOUND, "pulled"},
        {STATUS(CONTAINER("'terminated': {'reason': 'OOMKilled'}")), SBX_NO_CAPACITY, "memory"},
        {STATUS("'reason': 'Evicted', 'message': 'disk', " CONTAINER("'terminated': {}")),
         SBX_NO_CAPACITY, "evicted (Evicted: disk)"},
        {STATUS(RUNS ", " CONDITION("DisruptionTarget", "True", "PreemptionByScheduler")),
         SBX_NO_CAPACITY, "more important"},
        {STATUS(RUNS ", " CONDITION("Ready", "False", "")), SBX_INTERNAL, "node, n, was lost"},
        {STATUS("'phase': 'Failed', 'reason': 'DeadlineExceeded'"), SBX_TIMEOUT, "time to live"},
        {STATUS(CONTAINER("'terminated': {'reason': 'New'}")), SBX_INTERNAL, "has ended (New)"},
        {"{'metadata': {'deletionTimestamp': 't'}, 'status': {" RUNS "}}", SBX_INTERNAL, "deleted"},
        {"null", SBX_INTERNAL, "deleted"},
    };
    struct sbx_error err;
    for (size_t i = 0; i < SBX_COUNT(cases); i++)
        assert_fails(judge(cases[i].pod, &err), cases[i].code, cases[i].words);
}

static int judge_beside_ours(const char *name, const char *spec, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *ours = sbx_manifest_policies();
    SBX_AUTO_JSON json_t *present = json_deep_copy(ours);
    SBX_AUTO_JSON json_t *labels = json_of("{'sbx/network': 'closed', 'a': '1'}");
    json_array_append_new(
        present, json_pack("{s:{s:s}, s:o}", "metadata", "name", name, "spec", json_of(spec)));
    return sbx_judge_policies(present, ours, labels, err);
}

static bool lets_out(const char *selector)
{
    SBX_AUTO_FREE char *spec = sbx_format("{'podSelector': %s, 'egress': [{}]}", selector);
    return judge_beside_ours("other", spec, NULL) < 0;
}

#define EXPRESSION(key, operation) \
    "{'matchExpressions': [{'key': '" key "', 'operator': '" operation "', 'values': ['1']}]}"

static void a_policy_that_adds_to_ours_or_alters_them_is_refused(void **state)
{
    (void)state;
    struct sbx_error err;
    assert_true(lets_out("{}") && lets_out("{'matchLabels': {'a': '1'}}"));
    assert_false(lets_out("{'matchLabels': {'a': '1', 'b': '1'}}"));
    assert_true(lets_out(EXPRESSION("a", "In")) && !lets_out(EXPRESSION("b", "In")));
    assert_true(lets_out(EXPRESSION("b", "NotIn")) && !lets_out(EXPRESSION("a", "NotIn")));
    assert_true(lets_out(EXPRESSION("a", "Exists")) && !lets_out(EXPRESSION("b", "Exists")));
    assert_true(lets_out(EXPRESSION("b", "DoesNotExist")) &&
                !lets_out(EXPRESSION("a", "DoesNotExist")));
    assert_true(lets_out(EXPRESSION("b", "Unheard")));
    assert_fails(judge_beside_ours("all", "{'podSelector': {}, 'ingress': [{}]}", &err),
                 SBX_UNSUPPORTED, "all lets others into the pod");
    assert_ok(judge_beside_ours("deny-all", "{'podSelector': {}}", &err));
    assert_fails(judge_beside_ours("sbx-witness", "{'podSelector': {}}", &err), SBX_UNSUPPORTED,
                 "sbx-witness is not as sbx makes it");
}

static json_t *affinity_for(const char *owner)
{
    SBX_AUTO_JSON json_t *cluster = json_of("{'anti_affinity_keys': ['db']}");
    struct sbx_spec spec = {SBX_NETWORK_OFF, .ttl_ms = -1, .cluster = cluster};
    SBX_AUTO_JSON json_t *pod = sbx_manifest_pod(
        &(struct sbx_pod_request){&spec, "id", owner, "image", "guest", "hash", 1000});
    assert_null(sbx_json_at(pod, "spec", "activeDeadlineSeconds"));
    return json_incref(sbx_json_at(pod, "spec", "affinity", "podAntiAffinity"));
}

static void an_anti_affinity_key_binds_only_its_owner(void **state)
{
    (void)state;
    SBX_AUTO_JSON json_t *first = affinity_for("one");
    SBX_AUTO_JSON json_t *again = affinity_for("one");
    SBX_AUTO_JSON json_t *other = affinity_for("two");
    assert_true(json_equal(first, again) && !json_equal(first, other));
}

/* As a rule alone: no test sends anything there. */
static void an_open_pod_is_kept_from_link_local_addresses(void **state)
{
    (void)state;
    SBX_AUTO_JSON json_t *policies = sbx_manifest_policies();
    const json_t *rules = sbx_json_at(json_array_get(policies, 1), "spec", "egress");
    assert_json(json_array_get(rules, 0),
                "{'to': [{'ipBlock': {'cidr': '0.0.0.0/0', 'except': ['169.254.0.0/16']}},"
                " {'ipBlock': {'cidr': '::/0', 'except': ['fe80::/10', 'fd00:ec2::/32']}}]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pod_runs_once_it_has_a_container_and_an_address),
        cmocka_unit_test(each_ending_is_named),
        cmocka_unit_test(a_policy_that_adds_to_ours_or_alters_them_is_refused),
        cmocka_unit_test(an_anti_affinity_key_binds_only_its_owner),
        cmocka_unit_test(an_open_pod_is_kept_from_link_local_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
