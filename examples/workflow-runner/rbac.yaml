# All that the kubernetes runner needs, in the namespace where its pods run:
#   kubectl apply -n jobs -f examples/workflow-runner/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: failform-workflow-runner
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: failform-workflow-runner
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, list, watch, delete]
  # A task's result is the last line of its log.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # Only events say why a volume or the pod's network failed.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  # For Tasks that are given credentials. The runner never reads a Secret.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: failform-workflow-runner
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: failform-workflow-runner
subjects:
  - kind: ServiceAccount
    name: failform-workflow-runner
