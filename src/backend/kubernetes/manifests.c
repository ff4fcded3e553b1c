#include "backend/kubernetes/manifests.h"

#include <string.h>

#include "base/sha256.h"
#include "base/text.h"
#include "wire/pod.h"
#include "workspace/workspace.h"

#define NODE_NAME_LABEL "kubernetes.io/hostname"

enum {
    /* The supervisor ends a sandbox on time. The deadline is for when it cannot. */
    DEADLINE_GRACE_MS = 60000,
    /* An evicted pod lasts for this long, in which it still says why. */
    TERMINATION_GRACE_SECONDS = 10,
    WITNESS_SECONDS = 24 * 60 * 60,
    WITNESS_USER = 65534,
    /* A program that cannot be read cannot be traced either, from its first instruction on. */
    EXECUTE_ONLY = 0111,
};

bool sbx_pod_is_closed(const struct sbx_spec *spec)
{
    return spec->network != SBX_NETWORK_ON || sbx_json_bool(spec->traffic, "proxied");
}

static json_t *container_of(const json_t *pod)
{
    return json_array_get(json_object_get(json_object_get(pod, "spec"), "containers"), 0);
}

/* One that meets the "restricted" Pod Security Standard. Takes `metadata` and `command`. */
static json_t *plain_pod(json_t *metadata, const char *image, const char *guest, json_t *command,
                         int64_t user)
{
    /* Not for the whole pod, or its pause process would count among the user's. */
    json_t *security = json_pack("{s:b, s:I, s:I, s:b, s:{s:[s]}}", "runAsNonRoot", true,
                                 "runAsUser", (json_int_t)user, "runAsGroup", (json_int_t)user,
                                 "allowPrivilegeEscalation", false, "capabilities", "drop", "ALL");
    json_t *container =
        json_pack("{s:s, s:s, s:o, s:[{s:s, s:s, s:b}], s:o, s:s}", "name", "sandbox", "image",
                  image, "command", command, "volumeMounts", "name", "guest", "mountPath",
                  SBX_POD_GUEST_FOLDER, "readOnly", true, "securityContext", security,
                  "terminationMessagePolicy", "FallbackToLogsOnError");
    json_t *spec = json_pack(
        "{s:[o], s:{s:{s:s}}, s:[{s:s, s:{s:s, s:i}}], s:s, s:s, s:b, s:b, s:i, s:{s:s, s:s}}",
        "containers", container, "securityContext", "seccompProfile", "type", "RuntimeDefault",
        "volumes", "name", "guest", "configMap", "name", guest, "defaultMode", EXECUTE_ONLY,
        "restartPolicy", "Never", "hostname", "sandbox", "automountServiceAccountToken", false,
        "enableServiceLinks", false, "terminationGracePeriodSeconds", TERMINATION_GRACE_SECONDS,
        "nodeSelector", "kubernetes.io/os", "linux", "kubernetes.io/arch", "amd64");
    return json_pack("{s:s, s:s, s:o, s:o}", "apiVersion", "v1", "kind", "Pod", "metadata",
                     metadata, "spec", spec);
}

static void add_writable_folders(json_t *pod)
{
    static const char *const folders[][2] = {
        {"workspace", SBX_EMPTY_WORKSPACE}, {"home", SBX_POD_HOME}, {"tmp", "/tmp"}};
    for (size_t i = 0; i < SBX_COUNT(folders); i++) {
        sbx_json_append(json_object_get(pod, "spec"), "volumes",
                        json_pack("{s:s, s:{}}", "name", folders[i][0], "emptyDir"));
        sbx_json_append(container_of(pod), "volumeMounts",
                        json_pack("{s:s, s:s}", "name", folders[i][0], "mountPath", folders[i][1]));
    }
}

static void add_resources(const struct sbx_spec *spec, json_t *pod)
{
    const struct {
        const char *name;
        int64_t amount;
        const char *unit;
    } limits[] = {
        {"cpu", sbx_json_int(spec->policy, "cpu_millis", 0), "m"},
        {"memory", spec->memory_mb, "Mi"},
        {"ephemeral-storage", sbx_json_int(spec->policy, "disk_mib", 0), "Mi"},
    };
    json_t *amounts = json_object();
    for (size_t i = 0; i < SBX_COUNT(limits); i++)
        if (limits[i].amount)
            json_object_set_new(
                amounts, limits[i].name,
                sbx_json_format("%lld%s", (long long)limits[i].amount, limits[i].unit));
    json_object_set_new(container_of(pod), "resources",
                        json_pack("{s:O, s:o}", "requests", amounts, "limits", amounts));
}

/* A key may be any text, and a label's name may not. The owner goes into it too, so that one tenant
 * cannot keep another off a node. Kubernetes holds each term both ways. */
static json_t *keep_apart(const json_t *keys, json_t *labels)
{
    json_t *terms = json_array();
    for (size_t i = 0; i < json_array_size(keys); i++) {
        SBX_AUTO_BUF struct sbx_buf key = {0};
        sbx_buf_printf(&key, "%s %s", sbx_json_text(labels, SBX_OWNER_LABEL),
                       json_string_value(json_array_get(keys, i)));
        char name[64];
        snprintf(name, sizeof name, "sbx/apart-%.24s", sbx_sha256(key.data, key.size).text);
        sbx_json_set_text(labels, name, "true");
        json_array_append_new(terms, json_pack("{s:{s:{s:s}}, s:s}", "labelSelector", "matchLabels",
                                               name, "true", "topologyKey", NODE_NAME_LABEL));
    }
    return json_pack("{s:o}", "requiredDuringSchedulingIgnoredDuringExecution", terms);
}

static json_t *prefer_region(const char *region)
{
    return !region ? NULL
                   : json_pack("{s:[{s:i, s:{s:[{s:s, s:s, s:[s]}]}}]}",
                               "preferredDuringSchedulingIgnoredDuringExecution", "weight", 100,
                               "preference", "matchExpressions", "key",
                               "topology.kubernetes.io/region", "operator", "In", "values", region);
}

static void add_placement(const json_t *cluster, json_t *labels, json_t *spec)
{
    size_t index = 0;
    const json_t *label = NULL;
    json_array_foreach(json_object_get(cluster, "required_labels"), index, label) {
        const char *text = json_string_value(label);
        size_t length = strcspn(text, "=");
        json_object_setn_new(json_object_get(spec, "nodeSelector"), text, length,
                             json_string(text + length + (text[length] == '=')));
    }
    const char *region = sbx_json_string(cluster, "preferred_region");
    json_object_set_new(
        spec, "affinity",
        json_pack("{s:o*, s:o}", "nodeAffinity", prefer_region(region), "podAntiAffinity",
                  keep_apart(json_object_get(cluster, "anti_affinity_keys"), labels)));
    /* Without requests, nodes look alike. But spreading would outweigh a region. */
    if (!region)
        json_object_set_new(spec, "topologySpreadConstraints",
                            json_pack("[{s:i, s:s, s:s, s:{s:{s:s}}}]", "maxSkew", 1, "topologyKey",
                                      NODE_NAME_LABEL, "whenUnsatisfiable", "ScheduleAnyway",
                                      "labelSelector", "matchLabels", SBX_ROLE_LABEL, "sandbox"));
    json_object_set(spec, "runtimeClassName", json_object_get(cluster, "runtime_class"));
}

json_t *sbx_manifest_pod(const struct sbx_pod_request *request)
{
    const json_t *cluster = request->spec->cluster;
    json_t *labels =
        json_pack("{s:s, s:s, s:s, s:s}", SBX_ROLE_LABEL, "sandbox", SBX_OWNER_LABEL,
                  request->owner, SBX_SANDBOX_LABEL, request->sandbox, SBX_NETWORK_LABEL,
                  sbx_pod_is_closed(request->spec) ? "closed" : "open");
    json_t *pod =
        plain_pod(json_pack("{s:o, s:o}", "name", sbx_json_format(SBX_POD_NAME, request->sandbox),
                            "labels", labels),
                  request->image, request->guest,
                  json_pack("[s, s, s]", SBX_POD_GUEST, "pod", request->key_hash), request->user);
    json_t *spec = json_object_get(pod, "spec");
    if (!spec)
        return NULL;
    add_writable_folders(pod);
    add_resources(request->spec, pod);
    add_placement(cluster, labels, spec);
    /* The kubelet starts counting before the pull, and a sandbox's time runs from after it. */
    int64_t grace = sbx_json_int(cluster, "boot_timeout_ms", 0) + DEADLINE_GRACE_MS;
    if (request->spec->ttl_ms >= 0)
        sbx_json_set_int(spec, "activeDeadlineSeconds", (request->spec->ttl_ms + grace) / 1000);
    return pod;
}

json_t *sbx_manifest_witness(const char *image, const char *guest)
{
    json_t *pod =
        plain_pod(json_pack("{s:s, s:{s:s, s:s}}", "name", SBX_WITNESS_NAME, "labels",
                            SBX_ROLE_LABEL, "witness", SBX_SANDBOX_LABEL, SBX_WITNESS_ID),
                  image, guest, json_pack("[s, s]", SBX_POD_GUEST, "witness"), WITNESS_USER);
    json_object_set_new(container_of(pod), "resources",
                        json_pack("{s:{s:s, s:s}, s:{s:s, s:s}}", "requests", "cpu", "1m", "memory",
                                  "8Mi", "limits", "cpu", "500m", "memory", "32Mi"));
    sbx_json_set_int(json_object_get(pod, "spec"), "activeDeadlineSeconds", WITNESS_SECONDS);
    return pod;
}

json_t *sbx_manifest_guest(const char *name, const struct sbx_buf *program)
{
    SBX_AUTO_BUF struct sbx_buf encoded = {0};
    sbx_buf_add_base64(&encoded, program->data, program->size);
    return json_pack("{s:s, s:s, s:{s:s, s:{s:s}}, s:b, s:{s:s}}", "apiVersion", "v1", "kind",
                     "ConfigMap", "metadata", "name", name, "labels", SBX_ROLE_LABEL, "guest",
                     "immutable", true, "binaryData", "sbx-guest",
                     encoded.failed ? NULL : encoded.data);
}

/* Takes the rules; none of a kind allows nothing of it. */
static json_t *policy(const char *name, const char *label, const char *value, json_t *ingress,
                      json_t *egress)
{
    return json_pack("{s:s, s:s, s:{s:s, s:{s:s}}, s:{s:{s:{s:s}}, s:[s, s], s:o*, s:o*}}",
                     "apiVersion", "networking.k8s.io/v1", "kind", "NetworkPolicy", "metadata",
                     "name", name, "labels", SBX_ROLE_LABEL, "network", "spec", "podSelector",
                     "matchLabels", label, value, "policyTypes", "Ingress", "Egress", "ingress",
                     ingress, "egress", egress);
}

static json_t *pods_in_role(const char *role)
{
    return json_pack("[{s:{s:{s:s}}}]", "podSelector", "matchLabels", SBX_ROLE_LABEL, role);
}

json_t *sbx_manifest_policies(void)
{
    json_t *to_witness = json_pack("[{s:o, s:[{s:i, s:s}]}]", "to", pods_in_role("witness"),
                                   "ports", "port", SBX_WITNESS_ALLOWED_PORT, "protocol", "TCP");
    /* Some networks match no pod by its address, and names are looked up in pods. */
    json_t *outward = json_pack(
        "[{s:[{s:{s:s, s:[s]}}, {s:{s:s, s:[s, s]}}]}, {s:[{s:{}}], s:[{s:i, s:s}, {s:i, s:s}]}]",
        "to", "ipBlock", "cidr", "0.0.0.0/0", "except", "169.254.0.0/16", "ipBlock", "cidr", "::/0",
        "except", "fe80::/10", "fd00:ec2::/32", "to", "namespaceSelector", "ports", "port", 53,
        "protocol", "UDP", "port", 53, "protocol", "TCP");
    /* The witness takes all that comes, so that only a sandbox's own rules can be in the way. */
    return json_pack("[o, o, o]",
                     policy("sbx-closed", SBX_NETWORK_LABEL, "closed", NULL, to_witness),
                     policy("sbx-open", SBX_NETWORK_LABEL, "open", NULL, outward),
                     policy("sbx-witness", SBX_ROLE_LABEL, "witness",
                            json_pack("[{s:o}]", "from", pods_in_role("sandbox")), NULL));
}
