package e2e

import (
	"crypto/ed25519"
	"crypto/x509/pkix"
	"encoding/base64"
	"testing"

	"k8s.io/client-go/util/cert"
)

func TestADeletedNamespaceKeepsItsOtherObjectsUntilItsPodsAreGone(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	s.kubectl("create", "namespace", "shop")
	s.kubectl("create", "configmap", "settings", "-n", "shop")
	s.apply(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web", "namespace": "shop", "finalizers": ["example.com/hold"]},
		"spec": {"containers": [{"name": "web", "image": "web"}]}}`)

	s.kubectl("delete", "namespace", "shop", "--wait=false")
	s.await("True", "get", "namespace", "shop", "-o", `jsonpath={.status.conditions[?(@.type=="NamespaceFinalizersRemaining")].status}`)
	s.kubectl("get", "configmap", "settings", "-n", "shop")

	s.kubectl("patch", "pod", "web", "-n", "shop", "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	s.awaitGone("namespace", "shop")
}

func TestTheRootCAComesBackAfterAnEdit(t *testing.T) {
	t.Parallel()
	s := newWorkspace(t)
	read := []string{"get", "configmap", "kube-root-ca.crt", "-o", "jsonpath={.data}"}
	original := s.kubectl(read...)
	contains(t, original, "BEGIN CERTIFICATE")
	s.kubectl("patch", "configmap", "kube-root-ca.crt", "-p", `{"data": {"ca.crt": "", "more": "data"}}`)
	s.await(original, read...)
}

func TestApprovingACertificateTakesARightOnItsSigner(t *testing.T) {
	t.Parallel()
	_, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	request, err := cert.MakeCSR(key, &pkix.Name{CommonName: "web"}, nil, nil)
	must(t, err)
	s := newWorkspace(t)
	s.apply(`{"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": {"name": "web"},
		"spec": {"signerName": "example.com/web", "usages": ["client auth"], "request": "` + base64.StdEncoding.EncodeToString(request) + `"}}`)
	s.kubectl("create", "serviceaccount", "approver")
	approver := inWorkspace(t, s.hub, s.path, s.kubectl("create", "token", "approver"))
	grant := func(name, rule string) {
		s.apply(`{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": "` + name + `"}, "rules": [` + rule + `]}`)
		s.kubectl("create", "clusterrolebinding", name, "--clusterrole", name, "--serviceaccount", "default:approver")
	}

	grant("requests", `{"apiGroups": ["certificates.k8s.io"], "resources": ["certificatesigningrequests", "certificatesigningrequests/approval"], "verbs": ["*"]}`)
	approver.tryKubectl("certificate", "approve", "web").fails(t, `not permitted to approve requests with signerName "example.com/web"`)

	grant("signer", `{"apiGroups": ["certificates.k8s.io"], "resources": ["signers"], "resourceNames": ["example.com/web"], "verbs": ["approve"]}`)
	approver.kubectl("certificate", "approve", "web")
}

func TestAClaimForAdminAccessNeedsALabelOnItsOwnWorkspacesNamespace(t *testing.T) {
	t.Parallel()
	const claim = `{"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": {"name": "gpu"},
		"spec": {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu", "adminAccess": true}}]}}}`
	labelled, other := newWorkspace(t), newWorkspace(t)
	labelled.kubectl("label", "namespace", "default", "resource.kubernetes.io/admin-access=true")
	labelled.apply(claim)
	other.tryApply(claim).fails(t, "admin access to devices requires")
}
