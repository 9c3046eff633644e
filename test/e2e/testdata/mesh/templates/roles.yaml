apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: meshd}
rules: [{apiGroups: [mesh.example.com], resources: ["*"], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: meshd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: meshd}
subjects: [{kind: ServiceAccount, name: meshd, namespace: {{ .Release.Namespace }}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: meshd-election, namespace: kube-system}
rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: meshd-election, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: meshd-election}
subjects: [{kind: ServiceAccount, name: meshd, namespace: {{ .Release.Namespace }}}]
