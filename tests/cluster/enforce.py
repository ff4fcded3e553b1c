#!/usr/bin/python3 -B
"""A CNI plug-in that stands in for a network with NetworkPolicy, which the bridge alone ignores.

As a pod starts, it turns the egress rules that select it into iptables rules. It takes a selector
of pods for all pods, and leaves the namespace `unenforced` alone.
"""

import json
import os
import ssl
import subprocess
import sys
import time
import urllib.request

PODS = "10.78.0.0/16"


def get(api, path):
    headers = {"Authorization": f"Bearer {api['token']}"}
    context = ssl.create_default_context(cafile=api["certificate"])
    request = urllib.request.Request(api["url"] + path, headers=headers)
    return json.load(urllib.request.urlopen(request, context=context))


def policies_for(api, namespace, labels):
    """A real network would notice one that comes just after its pod, so this waits for sbx's."""
    deadline = time.monotonic() + 10
    while True:
        listing = get(api, f"/apis/networking.k8s.io/v1/namespaces/{namespace}/networkpolicies")
        found = [
            item["spec"]
            for item in listing["items"]
            if item["spec"]["podSelector"].get("matchLabels", {}).items() <= labels.items()
        ]
        if found or "sbx/role" not in labels or time.monotonic() > deadline:
            return found
        time.sleep(0.1)


def rules_of(policies):
    yield "-A OUTPUT -o lo -j ACCEPT"
    yield "-A OUTPUT -m conntrack --ctstate ESTABLISHED -j ACCEPT"
    for rule in (rule for policy in policies for rule in policy.get("egress", [])):
        ports = [f"-p {p['protocol']} --dport {p['port']}" for p in rule.get("ports", [])] or [""]
        for peer in rule.get("to", [{"ipBlock": {"cidr": "0.0.0.0/0"}}]):
            block = peer.get("ipBlock", {"cidr": PODS})
            if ":" not in block["cidr"]:
                yield from (f"-A OUTPUT -d {cidr} -j DROP" for cidr in block.get("except", []))
                yield from (f"-A OUTPUT -d {block['cidr']} {port} -j ACCEPT" for port in ports)
    yield "-A OUTPUT -j DROP"


def add(settings):
    names = dict(pair.split("=") for pair in os.environ["CNI_ARGS"].split(";"))
    namespace = names["K8S_POD_NAMESPACE"]
    pod = get(settings["api"], f"/api/v1/namespaces/{namespace}/pods/{names['K8S_POD_NAME']}")
    policies = policies_for(settings["api"], namespace, pod["metadata"].get("labels", {}))
    if policies and namespace != "unenforced":
        table = "\n".join(["*filter", *rules_of(policies), "COMMIT", ""])
        command = ["nsenter", f"--net={os.environ['CNI_NETNS']}", "iptables-restore"]
        subprocess.run(command, input=table, text=True, check=True)
    json.dump(settings["prevResult"], sys.stdout)


if os.environ["CNI_COMMAND"] == "ADD":
    add(json.load(sys.stdin))
