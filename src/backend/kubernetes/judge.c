#include "backend/kubernetes/judge.h"

#include "base/text.h"

/* By the reason that Kubernetes gives, for a pod, a condition of it, or its container. */
static const struct {
    const char *reason;
    enum sbx_code code;
    const char *meaning;
    const char *hint;
} endings[] = {
    {"Unschedulable", SBX_NO_CAPACITY, "no node can take the pod", "ask for less, or add a node"},
    {"OutOf*", SBX_NO_CAPACITY, "its node had no room for the pod", "try again"},
    {"ErrImage*", SBX_NOT_FOUND, "the image could not be pulled",
     "check its name, and the pull secrets of the namespace's default service account"},
    {"ImagePullBackOff", SBX_NOT_FOUND, "the image could not be pulled",
     "check its name, and the pull secrets of the namespace's default service account"},
    {"InvalidImageName", SBX_INVALID_REQUEST, "the image could not be pulled", "check its name"},
    {"CreateContainer*Error", SBX_INTERNAL, "the pod's container could not be made", ""},
    {"OOMKilled", SBX_NO_CAPACITY, "the pod ran out of memory, and was killed",
     "give it more with --memory-mib"},
    {"Evict*", SBX_NO_CAPACITY, "the pod was evicted", ""},
    {"Preempt*", SBX_NO_CAPACITY, "the pod was evicted for a more important one", ""},
    {"TerminationByKubelet", SBX_NO_CAPACITY, "the pod was evicted", ""},
    {"DeletionByTaintManager", SBX_INTERNAL, "the pod's node was lost", ""},
    {"DeadlineExceeded", SBX_TIMEOUT, "the pod's time to live ran out", ""},
};

json_t *sbx_json_follow(const json_t *json, const char *const *keys)
{
    while (*keys)
        json = json_object_get(json, *keys++);
    return (json_t *)json;
}

const char *sbx_name_of_object(const json_t *object)
{
    return sbx_json_text(json_object_get(object, "metadata"), "name");
}

/* `account` has a reason, and perhaps a message. */
static int fail_by(const json_t *account, enum sbx_code code, const char *meaning,
                   struct sbx_error *err)
{
    const char *message = sbx_json_text(account, "message");
    return sbx_fail(err, code, "%s (%.60s%s%.700s)", meaning, sbx_json_text(account, "reason"),
                    *message ? ": " : "", message);
}

static int judge_account(const json_t *account, struct sbx_error *err)
{
    for (size_t i = 0; i < SBX_COUNT(endings); i++) {
        if (sbx_matches_any_case(sbx_json_text(account, "reason"), endings[i].reason)) {
            fail_by(account, endings[i].code, endings[i].meaning, err);
            return sbx_hint(err, "%s", endings[i].hint);
        }
    }
    return 0;
}

static const json_t *find_condition(const json_t *pod, const char *type, const char *status)
{
    size_t index = 0;
    const json_t *condition = NULL;
    json_array_foreach(sbx_json_at(pod, "status", "conditions"), index, condition)
        if (sbx_equal(sbx_json_string(condition, "type"), type) &&
            sbx_equal(sbx_json_string(condition, "status"), status))
            return condition;
    return NULL;
}

int sbx_judge_pod(const json_t *pod, struct sbx_error *err)
{
    const json_t *status = json_object_get(pod, "status");
    const json_t *container = json_array_get(json_object_get(status, "containerStatuses"), 0);
    const json_t *ending = sbx_json_at(container, "state", "terminated");
    const json_t *accounts[] = {status, find_condition(pod, "DisruptionTarget", "True"),
                                find_condition(pod, "PodScheduled", "False"),
                                sbx_json_at(container, "state", "waiting"), ending};
    for (size_t i = 0; i < SBX_COUNT(accounts); i++)
        if (judge_account(accounts[i], err) < 0)
            return -1;
    if (!json_is_object(pod) || sbx_json_at(pod, "metadata", "deletionTimestamp"))
        return sbx_fail(err, SBX_INTERNAL, "the pod was deleted");
    if (ending || sbx_equal(sbx_json_string(status, "phase"), "Failed"))
        return fail_by(ending ? ending : status, SBX_INTERNAL, "the pod has ended", err);
    return sbx_json_at(container, "state", "running") && sbx_json_string(status, "podIP");
}

/* Its phase stays Running, as nobody is left to say otherwise. */
int sbx_judge_node(const json_t *pod, struct sbx_error *err)
{
    if (!find_condition(pod, "Ready", "False") && !find_condition(pod, "Ready", "Unknown"))
        return 0;
    return sbx_fail(err, SBX_INTERNAL, "the pod's node, %.100s, was lost",
                    sbx_json_text(json_object_get(pod, "spec"), "nodeName"));
}

static bool meets(const json_t *expression, const json_t *labels)
{
    const char *operation = sbx_json_text(expression, "operator");
    const json_t *label = json_object_get(labels, sbx_json_text(expression, "key"));
    const json_t *values = json_object_get(expression, "values");
    bool is_among = false;
    for (size_t i = 0; i < json_array_size(values); i++)
        is_among |= json_equal(json_array_get(values, i), label);
    if (sbx_equal(operation, "In") || sbx_equal(operation, "NotIn"))
        return is_among == sbx_equal(operation, "In");
    return sbx_equal(operation, "DoesNotExist") ? !label : label || !sbx_equal(operation, "Exists");
}

static bool selects(const json_t *selector, const json_t *labels)
{
    const char *name = NULL;
    const json_t *value = NULL;
    json_object_foreach(json_object_get(selector, "matchLabels"), name, value)
        if (!json_equal(value, json_object_get(labels, name)))
            return false;
    size_t index = 0;
    json_array_foreach(json_object_get(selector, "matchExpressions"), index, value)
        if (!meets(value, labels))
            return false;
    return true;
}

/* Were the witness itself shut in, a pod that is not would seem to be. */
static int fail_altered(const json_t *policy, struct sbx_error *err)
{
    sbx_fail(err, SBX_UNSUPPORTED,
             "the network mode cannot be enforced: the NetworkPolicy %s is not as sbx makes it",
             sbx_name_of_object(policy));
    return sbx_hint(err, "when no sandbox is running there, delete it, and sbx will make it again");
}

int sbx_judge_policies(const json_t *present, const json_t *ours, const json_t *labels,
                       struct sbx_error *err)
{
    size_t index = 0;
    const json_t *policy = NULL;
    json_array_foreach(present, index, policy) {
        const json_t *spec = json_object_get(policy, "spec");
        bool is_ours = false;
        for (size_t i = 0; i < json_array_size(ours); i++) {
            const json_t *own = json_array_get(ours, i);
            bool is_same = json_equal(spec, json_object_get(own, "spec"));
            if (!is_same && sbx_equal(sbx_name_of_object(policy), sbx_name_of_object(own)))
                return fail_altered(own, err);
            is_ours |= is_same;
        }
        bool lets_out = json_array_size(json_object_get(spec, "egress"));
        bool lets_in = json_array_size(json_object_get(spec, "ingress"));
        if (is_ours || !(lets_out || lets_in) ||
            !selects(json_object_get(spec, "podSelector"), labels))
            continue;
        sbx_fail(err, SBX_UNSUPPORTED,
                 "the network mode cannot be enforced: the NetworkPolicy %.100s lets %s",
                 sbx_name_of_object(policy), lets_out ? "the pod out" : "others into the pod");
        return sbx_hint(err, "give sbx a namespace of its own, with kubernetes_namespace");
    }
    return 0;
}
