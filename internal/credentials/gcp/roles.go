package gcp

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	projects "google.golang.org/api/cloudresourcemanager/v1"
	"google.golang.org/api/iam/v1"
	"google.golang.org/api/serviceusage/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	requestv1 "github.com/atoll-dev/atoll/api/cloudcredential/v1"
	"github.com/atoll-dev/atoll/internal/credentials/cloud"
)

const (
	// policyVersion is the only one in which bindings keep their conditions.
	policyVersion = 3
	policyTries   = 5
	// roleField holds the custom role's ID in a providerStatus.
	roleField = "roleID"
)

// customRole returns the name of an account's own role. A deleted role's ID is barred for weeks, so the
// ID holds that of the account, which differs each time that one is made.
func (c *client) customRole(identity cloud.Identity, account *iam.ServiceAccount) string {
	return "projects/" + c.project + "/roles/" + strings.ReplaceAll(identity.Name, "-", "_") + "_" + account.UniqueId
}

func (c *client) ensureRole(ctx context.Context, changes *cloud.Changes, identity cloud.Identity, name string, asked []string) error {
	permissions := sets.List(sets.New(asked...))
	roles := c.iam.Projects.Roles
	role, err := roles.Get(name).Context(ctx).Do()
	switch err = explain("roles.get", err); {
	case cloud.HasCode(err, notFound):
		return changes.Make(func() error {
			role := &iam.Role{Title: cloud.Cut(identity.Request, 100), Description: mark(identity), IncludedPermissions: permissions, Stage: "GA"}
			_, err := roles.Create("projects/"+c.project, &iam.CreateRoleRequest{RoleId: path.Base(name), Role: role}).Context(ctx).Do()
			return explain("roles.create", err)
		}, "create role %s: %s", name, strings.Join(permissions, ", "))
	case err != nil:
		return err
	case role.Description != mark(identity):
		return cloud.NotOurs("role", name)
	case role.Deleted:
		if err := changes.Make(func() error {
			_, err := roles.Undelete(name, &iam.UndeleteRoleRequest{}).Context(ctx).Do()
			return explain("roles.undelete", err)
		}, "undelete role %s", name); err != nil {
			return err
		}
	}
	if sets.New(role.IncludedPermissions...).Equal(sets.New(permissions...)) {
		return nil
	}
	return changes.Make(func() error {
		_, err := roles.Patch(name, &iam.Role{IncludedPermissions: permissions}).UpdateMask("includedPermissions").Context(ctx).Do()
		return explain("roles.patch", err)
	}, "give role %s just: %s", name, strings.Join(permissions, ", "))
}

func (c *client) removeRole(ctx context.Context, changes *cloud.Changes, identity cloud.Identity, name string) error {
	role, err := c.iam.Projects.Roles.Get(name).Context(ctx).Do()
	if err != nil || role.Deleted || role.Description != mark(identity) {
		return explain("roles.get", err, notFound)
	}
	return changes.Make(func() error {
		_, err := c.iam.Projects.Roles.Delete(name).Context(ctx).Do()
		return explain("roles.delete", err, notFound)
	}, "delete role %s", name)
}

// removeFormerRole removes the role of an account that someone else has deleted.
func (c *client) removeFormerRole(ctx context.Context, changes *cloud.Changes, identity cloud.Identity, present string) error {
	id := identity.Former[roleField]
	if id == "" || id == path.Base(present) {
		return nil
	}
	return c.removeRole(ctx, changes, identity, "projects/"+c.project+"/roles/"+id)
}

// bind gives the identity just these roles in the project.
func (c *client) bind(ctx context.Context, changes *cloud.Changes, identity cloud.Identity, roles []string) error {
	c.policy.Lock()
	defer c.policy.Unlock()
	for try := 1; ; try++ {
		read := &projects.GetIamPolicyRequest{Options: &projects.GetPolicyOptions{RequestedPolicyVersion: policyVersion}}
		policy, err := c.projects.Projects.GetIamPolicy(c.project, read).Context(ctx).Do()
		if err != nil {
			return explain("projects.getIamPolicy", err)
		}
		edits := rebind(policy, "serviceAccount:"+c.email(identity), sets.New(roles...))
		if len(edits) == 0 {
			return nil
		}
		policy.Version = policyVersion
		err = changes.Make(func() error {
			_, err := c.projects.Projects.SetIamPolicy(c.project, &projects.SetIamPolicyRequest{Policy: policy}).Context(ctx).Do()
			return explain("projects.setIamPolicy", err)
		}, "%s for %s", strings.Join(edits, ", "), c.email(identity))
		if !cloud.HasCode(err, conflict) || try == policyTries {
			return err
		}
	}
}

// rebind edits a policy so that a member has just these roles, and says how. Other members stay as they are.
func rebind(policy *projects.Policy, member string, roles sets.Set[string]) (edits []string) {
	missing := roles.Clone()
	for _, binding := range policy.Bindings {
		wanted := binding.Condition == nil && missing.Has(binding.Role)
		switch i := slices.Index(binding.Members, member); {
		case wanted && i < 0:
			binding.Members = append(binding.Members, member)
			edits = append(edits, "bind "+binding.Role)
		case !wanted && i >= 0:
			binding.Members = slices.Delete(binding.Members, i, i+1)
			edits = append(edits, "unbind "+binding.Role)
		}
		if wanted {
			missing.Delete(binding.Role)
		}
	}
	for _, role := range sets.List(missing) {
		policy.Bindings = append(policy.Bindings, &projects.Binding{Role: role, Members: []string{member}})
		edits = append(edits, "bind "+role)
	}
	policy.Bindings = slices.DeleteFunc(policy.Bindings, func(binding *projects.Binding) bool { return len(binding.Members) == 0 })
	return edits
}

// checkServices fails if a permission is for an API that the project has not enabled.
func (c *client) checkServices(ctx context.Context, spec requestv1.GCPProviderSpec) error {
	permissions := slices.Clone(spec.Permissions)
	for _, name := range spec.PredefinedRoles {
		role, err := c.iam.Roles.Get(name).Context(ctx).Do()
		if err = explain("roles.get", err); cloud.HasCode(err, notFound) {
			return fmt.Errorf("the role %s does not exist", name)
		} else if err != nil {
			return err
		}
		permissions = append(permissions, role.IncludedPermissions...)
	}
	disabled := sets.New[string]()
	for _, permission := range permissions {
		service, _, _ := strings.Cut(permission, ".")
		if service == "resourcemanager" {
			service = "cloudresourcemanager"
		}
		disabled.Insert(service + ".googleapis.com")
	}
	err := c.usage.Services.List("projects/"+c.project).Filter("state:ENABLED").PageSize(200).Pages(cloud.Paged(ctx), func(page *serviceusage.ListServicesResponse) error {
		for _, service := range page.Services {
			disabled.Delete(path.Base(service.Name))
		}
		return nil
	})
	if err == nil && len(disabled) > 0 {
		return fmt.Errorf("the project has not enabled %s; enable that, or set skipServiceCheck", strings.Join(sets.List(disabled), ", "))
	}
	return explain("services.list", err)
}
