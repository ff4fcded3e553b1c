# The server in a cluster; see docs/cluster.md. Change the two images, then `kubectl apply -f` this.
apiVersion: v1
kind: Namespace
metadata:
  name: sbx
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
# Keep nothing else here: whoever can make a pod can read the namespace's secrets.
apiVersion: v1
kind: Namespace
metadata:
  name: sbx-pods
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: sbx, namespace: sbx}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: sbx, namespace: sbx-pods}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  # The channel. A WebSocket begins with a GET.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [create, get]
  # The guest.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, get]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [create, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: sbx, namespace: sbx-pods}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: sbx}
subjects:
  - {kind: ServiceAccount, name: sbx, namespace: sbx}
---
apiVersion: v1
kind: Service
metadata: {name: sbx, namespace: sbx}
spec:
  selector: {app: sbx}
  ports:
    - {name: http, port: 7700}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: sbx, namespace: sbx}
spec:
  replicas: 1 # each server has tokens and sandboxes of its own
  serviceName: sbx
  selector:
    matchLabels: {app: sbx}
  template:
    metadata:
      labels: {app: sbx}
    spec:
      serviceAccountName: sbx
      enableServiceLinks: false # their variables would begin with SBX_
      shareProcessNamespace: true # so that ended supervisors are reaped
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: registry.example.org/sbx:0.1.0
          args: [serve, --listen, "0.0.0.0:7700", --host, sbx.sbx.svc, --max-sandboxes, "200"]
          env:
            - {name: HOME, value: /var/lib/sbx}
            - {name: SBX_SERVED_BACKENDS, value: kubernetes}
            - {name: SBX_PROCESS_BACKEND, value: kubernetes}
            - {name: SBX_KUBERNETES_NAMESPACE, value: sbx-pods}
            - {name: SBX_KUBERNETES_IMAGE, value: "docker.io/library/debian:12"}
          ports:
            - {name: http, containerPort: 7700}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 6Gi} # goes with --max-sandboxes
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/sbx}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
