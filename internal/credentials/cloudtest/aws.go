package cloudtest

import (
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The root user's key.
const (
	RootKeyID     = "AKIAROOT000000000000"
	RootSecretKey = "root-secret-access-key"
)

const iamARN = "arn:aws:iam::123456789012:"

var (
	signedBy = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=(\w+)/`)
	iamName  = regexp.MustCompile(`^[\w+=,.@-]{1,64}$`)
)

// AWS is IAM and STS for one account.
type AWS struct {
	Server
	// Users and Roles are by name, and Policies and Providers by ARN.
	Users, Roles map[string]*Principal
	Policies     map[string]*Policy
	Providers    map[string]*Provider
	// RootMay are patterns of the actions that a simulation allows, and Boundary the root's permissions boundary.
	RootMay  []string
	Boundary string

	unspread map[string]int
}

// Principal is a user or a role.
type Principal struct {
	Tags, Inline    map[string]string
	Attached, Keys  []string
	Trust, Boundary string
}

// Policy is a managed policy.
type Policy struct {
	Name, Path, Document string
	Tags                 map[string]string
}

// Provider is an OIDC provider.
type Provider struct {
	Audiences []string
	Tags      map[string]string
}

// NewAWS starts an empty account whose root may do anything.
func NewAWS(t testing.TB) *AWS {
	a := &AWS{
		Users: map[string]*Principal{}, Roles: map[string]*Principal{}, Policies: map[string]*Policy{}, Providers: map[string]*Provider{},
		RootMay: []string{"*"}, unspread: map[string]int{},
	}
	a.start(t, a)
	return a
}

// Root returns the content of the root Secret.
func (a *AWS) Root() map[string][]byte {
	return map[string][]byte{"aws_access_key_id": []byte(RootKeyID), "aws_secret_access_key": []byte(RootSecretKey)}
}

// Contents lists all that the account holds, sorted: "user NAME", "key ID", "role NAME" and so on.
func (a *AWS) Contents() (contents []string) {
	a.Do(func() {
		for name, user := range a.Users {
			contents = append(contents, "user "+name)
			for _, key := range user.Keys {
				contents = append(contents, "key "+key)
			}
		}
		for name := range a.Roles {
			contents = append(contents, "role "+name)
		}
		for _, policy := range a.Policies {
			contents = append(contents, "policy "+policy.Name)
		}
		for arn := range a.Providers {
			contents = append(contents, "provider "+strings.TrimPrefix(arn, iamARN+"oidc-provider/"))
		}
	})
	slices.Sort(contents)
	return contents
}

// Holder returns the user whose key that is, or "" if the key does not work.
func (a *AWS) Holder(key string) (user string) {
	a.Do(func() {
		if a.unspread[key] == 0 {
			user = a.holder(key)
		}
	})
	return user
}

func (a *AWS) holder(key string) string {
	for name, user := range a.Users {
		if slices.Contains(user.Keys, key) && !slices.Contains(a.Disabled, key) {
			return name
		}
	}
	return ""
}

// Granted returns the text of all the policies of a user or a role.
func (a *AWS) Granted(name string) (text string) {
	a.Do(func() {
		for _, p := range []*Principal{a.Users[name], a.Roles[name]} {
			if p != nil {
				text = strings.Join(slices.Sorted(maps.Values(p.Inline)), "")
				for _, arn := range p.Attached {
					text += a.Policies[arn].Document
				}
			}
		}
	})
	return text
}

func (a *AWS) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	action := r.PostFormValue("Action")
	denied := refusal{http.StatusForbidden, "AccessDenied", "not authorized to perform iam:" + action}
	result, refused := a.serve(action, refusal{http.StatusBadRequest, "Throttling", "Rate exceeded"}, denied, func() (any, *refusal) {
		signer := append(signedBy.FindStringSubmatch(r.Header.Get("Authorization")), "", "")[1]
		if signer != RootKeyID {
			if a.holder(signer) == "" || a.unspread[signer] > 0 {
				a.unspread[signer] = max(a.unspread[signer]-1, 0)
				return nil, &refusal{http.StatusForbidden, "InvalidClientTokenId", "The security token included in the request is invalid."}
			}
			if action != "GetUser" || r.PostForm.Get("UserName") != a.holder(signer) {
				return nil, &denied
			}
		}
		return a.act(action, r.PostForm)
	})
	w.Header().Set("Content-Type", "text/xml")
	if refused != nil {
		w.WriteHeader(refused.status)
		fmt.Fprint(w, element("ErrorResponse", element("Error", text("Code", refused.code), text("Message", refused.message))))
		return
	}
	fmt.Fprint(w, element(action+"Response", element(action+"Result", result.(string))))
}

func element(name string, children ...string) string {
	return "<" + name + ">" + strings.Join(children, "") + "</" + name + ">"
}

func text(name, value string) string { return element(name, html.EscapeString(value)) }

// encoded returns a policy as IAM does: URL-encoded.
func encoded(name, document string) string { return text(name, url.PathEscape(document)) }

func members(name string, items []string) string {
	list := make([]string, len(items))
	for i, item := range items {
		list[i] = element("member", item)
	}
	return element(name, list...)
}

func paged(name string, items []string, form url.Values) string {
	items, next := page(items, form.Get("Marker"))
	if next == "" {
		return members(name, items) + text("IsTruncated", "false")
	}
	return members(name, items) + text("IsTruncated", "true") + text("Marker", next)
}

func tagsXML(tags map[string]string) string {
	var items []string
	for key, value := range tags {
		items = append(items, text("Key", key)+text("Value", value))
	}
	return members("Tags", items)
}

func listIn(form url.Values, name, field string) (list []string) {
	for i := 1; form.Has(fmt.Sprintf("%s.member.%d%s", name, i, field)); i++ {
		list = append(list, form.Get(fmt.Sprintf("%s.member.%d%s", name, i, field)))
	}
	return list
}

func tagsIn(form url.Values) map[string]string {
	tags, values := map[string]string{}, listIn(form, "Tags", ".Value")
	for i, key := range listIn(form, "Tags", ".Key") {
		tags[key] = values[i]
	}
	return tags
}

func missing(what string) *refusal {
	return &refusal{http.StatusNotFound, "NoSuchEntity", what + " cannot be found."}
}

func conflicting(code, what string) *refusal { return &refusal{http.StatusConflict, code, what} }

func checkDocument(document string, limit int) *refusal {
	var policy struct{ Statement []struct{ Effect string } }
	if json.Unmarshal([]byte(document), &policy) != nil || len(policy.Statement) == 0 {
		return &refusal{http.StatusBadRequest, "MalformedPolicyDocument", "Syntax errors in policy."}
	}
	if len(strings.Join(strings.Fields(document), "")) > limit {
		return conflicting("LimitExceeded", fmt.Sprintf("Maximum policy size of %d bytes exceeded", limit))
	}
	return nil
}

func (a *AWS) act(action string, form url.Values) (string, *refusal) {
	switch {
	case action == "GetCallerIdentity":
		return text("Arn", iamARN+"user/root-user"), nil
	case action == "GetUser" && !form.Has("UserName"):
		return describe("User", "root-user", &Principal{Boundary: a.Boundary}), nil
	case action == "SimulatePrincipalPolicy":
		return a.simulate(form)
	case action == "ListRoles":
		var roles []string
		for _, name := range slices.Sorted(maps.Keys(a.Roles)) {
			roles = append(roles, text("RoleName", name)+encoded("AssumeRolePolicyDocument", a.Roles[name].Trust))
		}
		return paged("Roles", roles, form), nil
	case form.Has("UserName"):
		return a.actOnPrincipal("User", a.Users, 2048, action, form)
	case form.Has("RoleName"):
		return a.actOnPrincipal("Role", a.Roles, 10240, action, form)
	case strings.HasSuffix(action, "OpenIDConnectProvider"):
		return a.actOnProvider(action, form)
	default:
		return a.actOnPolicy(action, form)
	}
}

func (a *AWS) simulate(form url.Values) (string, *refusal) {
	var results []string
	actions := listIn(form, "ActionNames", "")
	for _, action := range actions {
		if form.Has("ResourceArns.member.1") && strings.Contains(action, "*") != strings.Contains(actions[0], "*") {
			return "", &refusal{http.StatusBadRequest, "InvalidInput", "These actions cannot be simulated together."}
		}
		decision := "implicitDeny"
		if slices.ContainsFunc(a.RootMay, func(pattern string) bool { matches, _ := path.Match(pattern, action); return matches }) {
			decision = "allowed"
		}
		results = append(results, text("EvalActionName", action)+text("EvalDecision", decision))
	}
	return paged("EvaluationResults", results, form), nil
}

func describe(kind, name string, p *Principal) string {
	fields := text(kind+"Name", name) + text("Arn", iamARN+strings.ToLower(kind)+"/"+name) + tagsXML(p.Tags) + encoded("AssumeRolePolicyDocument", p.Trust)
	if p.Boundary != "" {
		fields += element("PermissionsBoundary", text("PermissionsBoundaryArn", p.Boundary))
	}
	return element(kind, fields)
}

func (a *AWS) actOnPrincipal(kind string, all map[string]*Principal, inlineLimit int, action string, form url.Values) (string, *refusal) {
	name, policyName, arn := form.Get(kind+"Name"), form.Get("PolicyName"), form.Get("PolicyArn")
	p := all[name]
	if action == "Create"+kind {
		return create(kind, all, form)
	}
	if p == nil {
		return "", missing(kind + " " + name)
	}
	switch action {
	case "Get" + kind:
		return describe(kind, name, p), nil
	case "Delete" + kind:
		if len(p.Inline)+len(p.Attached)+len(p.Keys) > 0 {
			return "", conflicting("DeleteConflict", "Cannot delete entity, must delete policies and keys first.")
		}
		delete(all, name)
	case "UpdateAssumeRolePolicy":
		p.Trust = form.Get("PolicyDocument")
	case "Put" + kind + "Policy":
		if refused := checkDocument(form.Get("PolicyDocument"), inlineLimit); refused != nil {
			return "", refused
		}
		p.Inline[policyName] = form.Get("PolicyDocument")
	case "Get" + kind + "Policy", "Delete" + kind + "Policy":
		document, exists := p.Inline[policyName]
		if !exists {
			return "", missing("Policy " + policyName)
		}
		if strings.HasPrefix(action, "Get") {
			return encoded("PolicyDocument", document), nil
		}
		delete(p.Inline, policyName)
	case "ListAttached" + kind + "Policies":
		var items []string
		for _, arn := range p.Attached {
			items = append(items, text("PolicyArn", arn))
		}
		return paged("AttachedPolicies", items, form), nil
	case "Attach" + kind + "Policy":
		switch {
		case a.Policies[arn] == nil:
			return "", missing("Policy " + arn)
		case slices.Contains(p.Attached, arn):
		case len(p.Attached) == 10:
			return "", conflicting("LimitExceeded", "Cannot exceed quota for PoliciesPer"+kind+": 10")
		default:
			p.Attached = append(p.Attached, arn)
		}
	case "Detach" + kind + "Policy":
		return "", remove(&p.Attached, arn)
	default:
		return a.actOnKeys(p, action, form)
	}
	return "", nil
}

func create(kind string, all map[string]*Principal, form url.Values) (string, *refusal) {
	name := form.Get(kind + "Name")
	if !iamName.MatchString(name) {
		return "", &refusal{http.StatusBadRequest, "ValidationError", "The specified value for name is invalid."}
	}
	for other := range all {
		if strings.EqualFold(other, name) {
			return "", conflicting("EntityAlreadyExists", kind+" "+name+" already exists.")
		}
	}
	p := &Principal{Tags: tagsIn(form), Inline: map[string]string{}, Trust: form.Get("AssumeRolePolicyDocument"), Boundary: form.Get("PermissionsBoundary")}
	if refused := checkDocument(p.Trust, 2048); kind == "Role" && refused != nil {
		return "", refused
	}
	all[name] = p
	return describe(kind, name, p), nil
}

func remove(list *[]string, item string) *refusal {
	i := slices.Index(*list, item)
	if i < 0 {
		return missing(item)
	}
	*list = slices.Delete(*list, i, i+1)
	return nil
}

func (a *AWS) actOnKeys(user *Principal, action string, form url.Values) (string, *refusal) {
	switch action {
	case "CreateAccessKey":
		if len(user.Keys) == 2 {
			return "", conflicting("LimitExceeded", "Cannot exceed quota for AccessKeysPerUser: 2")
		}
		id := "AKIA" + a.newID(16)
		user.Keys, a.unspread[id] = append(user.Keys, id), a.Lag
		return element("AccessKey", text("AccessKeyId", id), text("SecretAccessKey", "secret/of+"+id)), nil
	case "DeleteAccessKey":
		return "", remove(&user.Keys, form.Get("AccessKeyId"))
	case "ListAccessKeys":
		var items []string
		for _, id := range user.Keys {
			status := "Active"
			if slices.Contains(a.Disabled, id) {
				status = "Inactive"
			}
			items = append(items, text("AccessKeyId", id)+text("Status", status))
		}
		return paged("AccessKeyMetadata", items, form), nil
	default:
		return "", &refusal{http.StatusBadRequest, "InvalidAction", action}
	}
}

func (a *AWS) actOnPolicy(action string, form url.Values) (string, *refusal) {
	fields := func(arn string) string {
		return text("PolicyName", a.Policies[arn].Name) + text("Arn", arn) + text("DefaultVersionId", "v1")
	}
	arn := form.Get("PolicyArn")
	switch policy := a.Policies[arn]; {
	case action == "CreatePolicy":
		policy = &Policy{Name: form.Get("PolicyName"), Path: form.Get("Path"), Document: form.Get("PolicyDocument"), Tags: tagsIn(form)}
		if arn = iamARN + "policy" + policy.Path + policy.Name; a.Policies[arn] != nil {
			return "", conflicting("EntityAlreadyExists", "A policy called "+policy.Name+" already exists.")
		}
		if refused := checkDocument(policy.Document, 6144); refused != nil {
			return "", refused
		}
		a.Policies[arn] = policy
		return element("Policy", fields(arn)), nil
	case action == "ListPolicies":
		var items []string
		for _, arn := range slices.Sorted(maps.Keys(a.Policies)) {
			if strings.HasPrefix(a.Policies[arn].Path, form.Get("PathPrefix")) {
				items = append(items, fields(arn))
			}
		}
		return paged("Policies", items, form), nil
	case policy == nil:
		return "", missing("Policy " + arn)
	case action == "GetPolicy":
		return element("Policy", fields(arn), tagsXML(policy.Tags)), nil
	case action == "GetPolicyVersion":
		return element("PolicyVersion", encoded("Document", policy.Document)), nil
	case action == "ListPolicyVersions":
		return paged("Versions", []string{text("VersionId", "v1") + text("IsDefaultVersion", "true")}, form), nil
	case action == "DeletePolicy":
		for _, p := range slices.Concat(slices.Collect(maps.Values(a.Users)), slices.Collect(maps.Values(a.Roles))) {
			if slices.Contains(p.Attached, arn) {
				return "", conflicting("DeleteConflict", "Cannot delete a policy attached to entities.")
			}
		}
		delete(a.Policies, arn)
		return "", nil
	default:
		return "", &refusal{http.StatusBadRequest, "InvalidAction", action}
	}
}

func (a *AWS) actOnProvider(action string, form url.Values) (string, *refusal) {
	arn := form.Get("OpenIDConnectProviderArn")
	switch provider := a.Providers[arn]; {
	case action == "CreateOpenIDConnectProvider":
		host, secure := strings.CutPrefix(form.Get("Url"), "https://")
		if !secure {
			return "", &refusal{http.StatusBadRequest, "InvalidInput", "The URL must begin with https://"}
		}
		if arn = iamARN + "oidc-provider/" + host; a.Providers[arn] != nil {
			return "", conflicting("EntityAlreadyExists", "Provider already exists.")
		}
		a.Providers[arn] = &Provider{Audiences: listIn(form, "ClientIDList", ""), Tags: tagsIn(form)}
		return text("OpenIDConnectProviderArn", arn), nil
	case provider == nil:
		return "", missing("Provider " + arn)
	case action == "GetOpenIDConnectProvider":
		return members("ClientIDList", provider.Audiences) + tagsXML(provider.Tags), nil
	default:
		delete(a.Providers, arn)
		return "", nil
	}
}
