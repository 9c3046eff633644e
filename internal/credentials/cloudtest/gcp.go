package cloudtest

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/golang-jwt/jwt/v5"
	projects "google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/iam/v1"
	"k8s.io/client-go/util/keyutil"
)

const (
	project   = "projects/shop-1"
	domain    = "@shop-1.iam.gserviceaccount.com"
	rootEmail = "root" + domain
)

var (
	accountID = regexp.MustCompile(`^[a-z][-a-z0-9]{4,28}[a-z0-9]$`)
	roleID    = regexp.MustCompile(`^[\w.]{3,64}$`)
	// signingKey is in every key file, since making one takes long.
	signingKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })
)

// GCP is the token endpoint, IAM, Resource Manager and Service Usage for one project.
type GCP struct {
	Server
	// Accounts and Keys are by address, and Roles by name.
	Accounts map[string]*iam.ServiceAccount
	Keys     map[string][]string
	Roles    map[string]*iam.Role
	Bindings []*projects.Binding
	// Etag is that of the project's policy.
	Etag    string
	Enabled []string
	// RootLacks are the permissions that the root is said not to have, if it asks.
	RootLacks []string

	key      *rsa.PrivateKey
	pem      []byte
	unspread map[string]int
}

// NewGCP starts a project with one predefined role, roles/dns.admin, and some APIs enabled.
func NewGCP(t testing.TB) *GCP {
	g := &GCP{
		Accounts: map[string]*iam.ServiceAccount{}, Keys: map[string][]string{rootEmail: {"root-key"}}, Etag: "first",
		Roles:    map[string]*iam.Role{"roles/dns.admin": {IncludedPermissions: []string{"dns.changes.create", "resourcemanager.projects.get"}}},
		Enabled:  []string{"iam", "compute", "cloudresourcemanager", "dns"},
		unspread: map[string]int{},
	}
	var err error
	if g.key, err = signingKey(); err == nil {
		g.pem, err = keyutil.MarshalPrivateKeyToPEM(g.key)
	}
	if err != nil {
		t.Fatal(err)
	}
	g.start(t, g.routes())
	return g
}

// Root returns the content of the root Secret.
func (g *GCP) Root() map[string][]byte {
	return map[string][]byte{"service_account.json": g.keyFile(rootEmail, "root-key")}
}

func (g *GCP) keyFile(email, id string) []byte {
	file, _ := json.Marshal(map[string]string{
		"type": "service_account", "project_id": "shop-1", "client_email": email, "private_key_id": id, "private_key": string(g.pem), "token_uri": g.URL + "/token",
	})
	return file
}

// Contents lists what has been made in the project, sorted: "account ADDRESS", "key ID", "role NAME" and
// "binding ROLE MEMBER".
func (g *GCP) Contents() (contents []string) {
	g.Do(func() {
		for email := range g.Accounts {
			contents = append(contents, "account "+email)
			for _, key := range g.Keys[email] {
				contents = append(contents, "key "+key)
			}
		}
		for name, role := range g.Roles {
			if !role.Deleted && strings.HasPrefix(name, project) {
				contents = append(contents, "role "+name)
			}
		}
		for _, binding := range g.Bindings {
			for _, member := range binding.Members {
				contents = append(contents, "binding "+binding.Role+" "+member)
			}
		}
	})
	slices.Sort(contents)
	return contents
}

// Granted returns the permissions that a key file has, sorted. It is nil if the key does not work.
func (g *GCP) Granted(file []byte) (permissions []string) {
	var key struct {
		Email string `json:"client_email"`
		ID    string `json:"private_key_id"`
	}
	if json.Unmarshal(file, &key) != nil {
		return nil
	}
	g.Do(func() {
		for _, binding := range g.Bindings {
			if role := g.Roles[binding.Role]; slices.Contains(binding.Members, "serviceAccount:"+key.Email) && !role.Deleted &&
				slices.Contains(g.Keys[key.Email], key.ID) && !slices.Contains(g.Disabled, key.ID) && g.unspread[key.ID] == 0 {
				permissions = append(permissions, role.IncludedPermissions...)
			}
		}
	})
	slices.Sort(permissions)
	return permissions
}

type gcpHandler func(r *http.Request) (any, *refusal)

func (g *GCP) routes() http.Handler {
	const accounts, roles = "/v1/" + project + "/serviceAccounts", "/v1/" + project + "/roles"
	mux := http.NewServeMux()
	route := func(pattern, call string, handle gcpHandler) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { g.answer(w, r, call, handle) })
	}
	route("POST /token", "token", g.token)
	route("POST /v1/"+project+":testIamPermissions", "projects.testIamPermissions", g.testPermissions)
	route("POST /v1/"+project+":getIamPolicy", "projects.getIamPolicy", g.getPolicy)
	route("POST /v1/"+project+":setIamPolicy", "projects.setIamPolicy", g.setPolicy)
	route("GET /v1/"+project+"/services", "services.list", g.listServices)
	route("POST "+accounts, "serviceAccounts.create", g.createAccount)
	route("GET "+accounts+"/{email}", "serviceAccounts.get", g.onAccount(func(email string, _ *http.Request) (any, *refusal) { return *g.Accounts[email], nil }))
	route("DELETE "+accounts+"/{email}", "serviceAccounts.delete", g.onAccount(func(email string, _ *http.Request) (any, *refusal) {
		delete(g.Accounts, email)
		delete(g.Keys, email)
		return struct{}{}, nil
	}))
	route("GET "+accounts+"/{email}/keys", "keys.list", g.onAccount(g.listKeys))
	route("POST "+accounts+"/{email}/keys", "keys.create", g.onAccount(g.createKey))
	route("DELETE "+accounts+"/{email}/keys/{id}", "keys.delete", g.onAccount(func(email string, r *http.Request) (any, *refusal) {
		keys := g.Keys[email]
		refused := remove(&keys, r.PathValue("id"))
		g.Keys[email] = keys
		return struct{}{}, refused
	}))
	route("POST "+roles, "roles.create", g.createRole)
	route("GET /v1/roles/{id}", "roles.get", g.onRole(func(*iam.Role, *http.Request) {}))
	route("GET "+roles+"/{id}", "roles.get", g.onRole(func(*iam.Role, *http.Request) {}))
	route("DELETE "+roles+"/{id}", "roles.delete", g.onRole(func(role *iam.Role, _ *http.Request) { role.Deleted = true }))
	route("POST "+roles+"/{id}", "roles.undelete", g.onRole(func(role *iam.Role, _ *http.Request) { role.Deleted = false }))
	route("PATCH "+roles+"/{id}", "roles.patch", g.onRole(func(role *iam.Role, r *http.Request) {
		role.IncludedPermissions = body[iam.Role](r).IncludedPermissions
	}))
	return mux
}

func (g *GCP) answer(w http.ResponseWriter, r *http.Request, call string, handle gcpHandler) {
	denied := refusal{status: http.StatusForbidden, message: "Permission denied for " + call}
	result, refused := g.serve(call, refusal{status: http.StatusTooManyRequests, message: "Quota exceeded"}, denied, func() (any, *refusal) {
		if call != "token" && r.Header.Get("Authorization") != "Bearer token-of-"+rootEmail {
			return nil, &denied
		}
		return handle(r)
	})
	w.Header().Set("Content-Type", "application/json")
	if refused != nil {
		w.WriteHeader(refused.status)
		if result = map[string]any{"error": map[string]any{"code": refused.status, "message": refused.message}}; call == "token" {
			result = map[string]string{"error": refused.code, "error_description": refused.message}
		}
	}
	// If the client has left, there is nobody to tell.
	_ = json.NewEncoder(w).Encode(result)
}

// body is empty if the request's is not JSON, which each handler then refuses.
func body[T any](r *http.Request) (decoded T) {
	_ = json.NewDecoder(r.Body).Decode(&decoded)
	return decoded
}

func invalid(message string) *refusal {
	return &refusal{http.StatusBadRequest, "invalid_grant", message}
}

func (g *GCP) token(r *http.Request) (any, *refusal) {
	assertion, err := jwt.Parse(r.PostFormValue("assertion"), func(*jwt.Token) (any, error) { return &g.key.PublicKey, nil })
	if err != nil {
		return nil, invalid(err.Error())
	}
	email, _ := assertion.Claims.GetIssuer()
	id, _ := assertion.Header["kid"].(string)
	if !slices.Contains(g.Keys[email], id) || g.unspread[id] > 0 {
		g.unspread[id] = max(g.unspread[id]-1, 0)
		return nil, invalid("Invalid JWT Signature.")
	}
	return map[string]any{"access_token": "token-of-" + email, "token_type": "Bearer", "expires_in": 3600}, nil
}

func (g *GCP) testPermissions(r *http.Request) (any, *refusal) {
	answer := body[projects.TestIamPermissionsResponse](r)
	answer.Permissions = slices.DeleteFunc(answer.Permissions, func(permission string) bool { return slices.Contains(g.RootLacks, permission) })
	return answer, nil
}

// getPolicy leaves out conditions unless version 3 is asked for, so a client that does not ask loses them.
func (g *GCP) getPolicy(r *http.Request) (any, *refusal) {
	options := body[projects.GetIamPolicyRequest](r).Options
	policy := projects.Policy{Etag: g.Etag}
	for _, binding := range g.Bindings {
		copied := &projects.Binding{Role: binding.Role, Members: slices.Clone(binding.Members)}
		if options != nil && options.RequestedPolicyVersion == 3 {
			copied.Condition = binding.Condition
		}
		policy.Bindings = append(policy.Bindings, copied)
	}
	return policy, nil
}

func (g *GCP) setPolicy(r *http.Request) (any, *refusal) {
	policy := body[projects.SetIamPolicyRequest](r).Policy
	if policy == nil || policy.Etag != g.Etag {
		return nil, conflicting("", "There were concurrent policy changes.")
	}
	for _, binding := range policy.Bindings {
		if g.Roles[binding.Role] == nil || len(binding.Members) == 0 || binding.Condition != nil && policy.Version != 3 {
			return nil, invalid("The binding of " + binding.Role + " is not supported for this resource.")
		}
		for _, member := range binding.Members {
			if email, ok := strings.CutPrefix(member, "serviceAccount:"); ok && (g.Accounts[email] == nil || g.unspread[email] > 0) {
				g.unspread[email] = max(g.unspread[email]-1, 0)
				return nil, invalid("Service account " + email + " does not exist.")
			}
		}
	}
	g.Bindings, g.Etag = policy.Bindings, g.newID(8)
	return struct{}{}, nil
}

func (g *GCP) listServices(r *http.Request) (any, *refusal) {
	enabled, next := page(g.Enabled, r.FormValue("pageToken"))
	return map[string]any{"services": []any{map[string]string{"name": "projects/1/services/" + enabled[0] + ".googleapis.com"}}, "nextPageToken": next}, nil
}

func (g *GCP) createAccount(r *http.Request) (any, *refusal) {
	request := body[iam.CreateServiceAccountRequest](r)
	email := request.AccountId + domain
	switch {
	case !accountID.MatchString(request.AccountId), len(request.ServiceAccount.DisplayName) > 100, len(request.ServiceAccount.Description) > 256:
		return nil, invalid("The account " + request.AccountId + " is not valid.")
	case g.Accounts[email] != nil:
		return nil, conflicting("", "Service account already exists.")
	case len(g.Accounts) == 100:
		return nil, &refusal{status: http.StatusTooManyRequests, message: "Maximum number of service accounts on project reached."}
	}
	account := *request.ServiceAccount
	account.Email, account.UniqueId = email, g.newID(21)
	g.Accounts[email], g.unspread[email] = &account, g.Lag
	return account, nil
}

func (g *GCP) onAccount(handle func(email string, r *http.Request) (any, *refusal)) gcpHandler {
	return func(r *http.Request) (any, *refusal) {
		if g.Accounts[r.PathValue("email")] == nil {
			return nil, missing("The service account")
		}
		return handle(r.PathValue("email"), r)
	}
}

func (g *GCP) listKeys(email string, r *http.Request) (any, *refusal) {
	ids := slices.Clone(g.Keys[email])
	if r.FormValue("keyTypes") != "USER_MANAGED" {
		ids = append(ids, "googles-own")
	}
	var list iam.ListServiceAccountKeysResponse
	for _, id := range ids {
		list.Keys = append(list.Keys, &iam.ServiceAccountKey{Name: project + "/serviceAccounts/" + email + "/keys/" + id, Disabled: slices.Contains(g.Disabled, id)})
	}
	return list, nil
}

func (g *GCP) createKey(email string, _ *http.Request) (any, *refusal) {
	if len(g.Keys[email]) == 10 {
		return nil, invalid("Maximum number of keys on account reached.")
	}
	id := g.newID(40)
	g.Keys[email], g.unspread[id] = append(g.Keys[email], id), g.Lag
	return iam.ServiceAccountKey{Name: project + "/serviceAccounts/" + email + "/keys/" + id, PrivateKeyData: base64.StdEncoding.EncodeToString(g.keyFile(email, id))}, nil
}

func (g *GCP) createRole(r *http.Request) (any, *refusal) {
	request := body[iam.CreateRoleRequest](r)
	name := project + "/roles/" + request.RoleId
	switch {
	case !roleID.MatchString(request.RoleId), len(request.Role.Title) > 100:
		return nil, invalid("The role " + request.RoleId + " is not valid.")
	case g.Roles[name] != nil:
		return nil, conflicting("", "A role of that ID exists, or is marked for deletion.")
	case len(g.Roles) > 300:
		return nil, invalid("Maximum number of roles reached.")
	}
	g.Roles[name] = request.Role
	return *request.Role, nil
}

func (g *GCP) onRole(edit func(*iam.Role, *http.Request)) gcpHandler {
	return func(r *http.Request) (any, *refusal) {
		role := g.Roles[strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/v1/"), ":undelete")]
		if role == nil {
			return nil, missing("The role")
		}
		edit(role, r)
		return *role, nil
	}
}
