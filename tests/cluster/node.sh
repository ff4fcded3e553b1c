#!/usr/bin/env bash
# The first process of a node, in network, mount, PID, UTS and cgroup namespaces of its own:
#   node.sh FOLDER NAME ADDRESS
# FOLDER has the node's settings, and receives its state and logs. Killing this ends the node.
set -euo pipefail
folder=$1 name=$2 address=$3

read -r _ # until its adapter has arrived
hostname "$name"
ip link set lo up
ip address add "$address/24" dev eth0
ip link set eth0 up
# Pods reach the hub and the other nodes' pods through the hub, and nothing else at all.
ip route add 10.78.0.0/16 via "${address%.*}.1"
sysctl -q net.ipv4.ip_forward=1

# The kubelet insists on these values, which belong to the whole machine. It gets files that say so.
mount --bind /proc/sys/net /proc/sys/net
for part in vm kernel fs; do
    mount --bind -o ro "/proc/sys/$part" "/proc/sys/$part"
done
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp "$folder/setting.XXXXXX")
    echo "${setting#*=}" >"$file"
    mount --bind -o ro "$file" "/proc/sys/${setting%=*}"
done

# Mounted anew, sysfs shows this network and each hierarchy of control groups starts at our own.
hierarchies=$(awk '$3 ~ /^cgroup2?$/ && !seen[$2]++ { print $2, $3, $4 }' /proc/mounts)
umount -l /sys
mount -t sysfs -o ro sysfs /sys
mount -t tmpfs -o mode=755 cgroups /sys/fs/cgroup
while read -r path type options; do
    mkdir -p "$path"
    mount -t "$type" -o "$options" "$type" "$path"
done <<<"$hierarchies"
if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then # v2 hands down only from an empty group
    mkdir /sys/fs/cgroup/node
    echo $$ >/sys/fs/cgroup/node/cgroup.procs
    sed 's/[a-z_]*/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
fi

mount -t tmpfs -o mode=755 run /run
for path in /var/lib /var/log /opt; do
    mkdir -p "$folder/root$path"
    mount --bind "$folder/root$path" "$path"
done
mount --make-rshared /

containerd --config "$folder/containerd.toml" >"$folder/containerd.log" 2>&1 &
read -r _ # until it has its first image
kubelet --config "$folder/kubelet.json" --kubeconfig "$folder/kubeconfig" --node-ip "$address" \
    --node-labels "$(<"$folder/labels")" >"$folder/kubelet.log" 2>&1 &
wait
