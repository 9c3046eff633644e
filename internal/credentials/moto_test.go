//go:build moto

package credentials_test

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
)

// moto is a moto_server with an admin user, whose key is the workspace's root.
type moto struct {
	workspace
	url   string
	admin *iam.Client
}

func startMoto(t *testing.T, accountSpec string) moto {
	m := moto{workspace: newWorkspace(t)}
	if os.Getenv("ATOLL_MOTO") == "" {
		t.Fatal("set ATOLL_MOTO to the path that .ci/moto prints")
	}
	server := exec.CommandContext(t.Context(), os.Getenv("ATOLL_MOTO"), "--host", "127.0.0.1", "--port", "0")
	server.Env = append(os.Environ(), "AWS_EC2_METADATA_DISABLED=true")
	log, err := server.StderrPipe()
	must(t, err)
	must(t, server.Start())
	// It is killed, so its error says nothing.
	t.Cleanup(func() { _ = server.Wait() })
	for lines := bufio.NewScanner(log); m.url == "" && lines.Scan(); {
		m.url = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(lines.Text())
	}
	if m.url == "" {
		t.Fatal("moto_server ended before it listened")
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()

	setup, name := m.client("setup", "setup"), new("admin")
	_, err = setup.CreateUser(t.Context(), &iam.CreateUserInput{UserName: name})
	must(t, err)
	_, err = setup.PutUserPolicy(t.Context(), &iam.PutUserPolicyInput{
		UserName: name, PolicyName: name, PolicyDocument: new(`{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"*","Resource":"*"}]}`),
	})
	must(t, err)
	key, err := setup.CreateAccessKey(t.Context(), &iam.CreateAccessKeyInput{UserName: name})
	must(t, err)
	// From here on moto checks signatures and policies.
	answer, err := http.Post(m.url+"/moto-api/reset-auth", "text/plain", strings.NewReader("0"))
	must(t, err)
	must(t, answer.Body.Close())

	id, secret := *key.AccessKey.AccessKeyId, *key.AccessKey.SecretAccessKey
	m.admin = m.client(id, secret)
	m.putSecret("root", map[string][]byte{"aws_access_key_id": []byte(id), "aws_secret_access_key": []byte(secret)})
	m.putAccount(awsAt(m.url) + accountSpec)
	return m
}

func (m moto) client(id, secret string) *iam.Client {
	return iam.New(iam.Options{Region: "us-east-1", BaseEndpoint: &m.url, Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		return aws.Credentials{AccessKeyID: id, SecretAccessKey: secret}, nil
	})})
}

// may tells whether the present key of a Secret may list roles, and whether it may list groups.
func (m moto) may(secret string) func() [2]bool {
	client := m.client(m.keyID(secret), m.value(secret, "aws_secret_access_key"))
	return func() [2]bool {
		_, roles := client.ListRoles(m.t.Context(), nil)
		_, groups := client.ListGroups(m.t.Context(), nil)
		return [2]bool{roles == nil, groups == nil}
	}
}

// counts returns the numbers of users, managed policies, roles and OIDC providers.
func (m moto) counts() [4]int {
	users, err := m.admin.ListUsers(m.t.Context(), nil)
	must(m.t, err)
	policies, err := m.admin.ListPolicies(m.t.Context(), &iam.ListPoliciesInput{Scope: "Local"})
	must(m.t, err)
	roles, err := m.admin.ListRoles(m.t.Context(), nil)
	must(m.t, err)
	providers, err := m.admin.ListOpenIDConnectProviders(m.t.Context(), nil)
	must(m.t, err)
	return [4]int{len(users.Users), len(policies.Policies), len(roles.Roles), len(providers.OpenIDConnectProviderList)}
}

func TestOnMotoAMintedKeyAuthenticatesAndMayDoJustWhatWasAsked(t *testing.T) {
	m := startMoto(t, "mode: Mint")
	m.request("web", allowing("iam:ListRoles"))
	m.awaitProvisioned("web")
	first := m.may("web")
	equal(t, "what the key may do", first(), [2]bool{true, false})

	m.request("web", allowing(append(manyActions("ec2", 300), "iam:ListGroups")...))
	m.awaitProvisioned("web")
	equal(t, "what it may do under managed policies", first(), [2]bool{false, true})
	equal(t, "counts", m.counts(), [4]int{2, 2, 0, 0})

	m.rotate("web")
	m.until("the first key is refused", func() bool { return first() == [2]bool{} })
	second := m.may("web")
	equal(t, "what the second key may do", second(), [2]bool{false, true})

	m.deleteRequest("web")
	m.awaitGone("web")
	equal(t, "what it may do once revoked", second(), [2]bool{})
	equal(t, "counts", m.counts(), [4]int{1, 0, 0, 0})
}

func TestOnMotoARoleAndItsProviderComeAndGo(t *testing.T) {
	m := startMoto(t, "mode: ShortLived, manageRoles: true")
	for _, accounts := range []string{"[old]", "[web]"} {
		m.request("web", allowing("s3:GetObject"), "serviceAccountNames: "+accounts)
		m.awaitProvisioned("web")
	}
	equal(t, "counts", m.counts(), [4]int{1, 0, 1, 1})
	roles, err := m.admin.ListRoles(t.Context(), nil)
	must(t, err)
	contains(t, m.value("web", "credentials"), "role_arn = "+*roles.Roles[0].Arn+"\n")
	contains(t, *roles.Roles[0].AssumeRolePolicyDocument, "shop:web")

	m.deleteRequest("web")
	m.awaitGone("web")
	equal(t, "counts", m.counts(), [4]int{1, 0, 0, 0})
}
