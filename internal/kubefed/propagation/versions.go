package propagation

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/atoll-dev/atoll/internal/kubefed/kinds"
	"github.com/atoll-dev/atoll/internal/kubefed/stored"
	"github.com/atoll-dev/atoll/internal/reconcile"
	"github.com/atoll-dev/atoll/internal/store"
)

type versionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []kinds.PropagatedVersion `json:"items"`
}

// Routes returns the handlers of PropagatedVersions, by pattern. The server authorizes them as any resource.
func (p *Propagation) Routes() map[string]http.Handler {
	group, plural, handler := "/apis/"+kinds.LegacyCore.String(), "/"+kinds.PropagatedVersions.Plural, http.HandlerFunc(p.serveVersions)
	within := group + "/namespaces/{namespace}" + plural
	return map[string]http.Handler{group + plural: handler, within: handler, within + "/{rest...}": handler}
}

func (p *Propagation) serveVersions(w http.ResponseWriter, r *http.Request) {
	answer, err := p.readVersions(r)
	respond(w, answer, err)
}

func respond(w http.ResponseWriter, answer any, err error) {
	code := http.StatusOK
	if err != nil {
		status := responsewriters.ErrorToAPIStatus(err)
		code, answer = int(status.Code), status
	}
	responsewriters.WriteRawJSON(code, answer, w)
}

func (p *Propagation) readVersions(r *http.Request) (any, error) {
	info, _ := request.RequestInfoFrom(r.Context())
	workspace, resource := store.WorkspaceFrom(r.Context()), kinds.PropagatedVersions.GroupResource()
	view, err := p.runtime.Settled(r.Context(), workspace)
	byLabel, labelErr := labels.Parse(r.URL.Query().Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	switch {
	case err != nil:
		return nil, apierrors.NewServiceUnavailable(err.Error())
	case !p.workspaces.Has(view, workspace) || info.Subresource != "":
		return nil, apierrors.NewGenericServerResponse(http.StatusNotFound, info.Verb, resource, info.Name, "", 0, false)
	case info.Verb != "get" && info.Verb != "list":
		refusal := apierrors.NewMethodNotSupported(resource, info.Verb)
		refusal.ErrStatus.Message += ", which are computed when they are read"
		return nil, refusal
	case labelErr != nil || fieldErr != nil:
		return nil, apierrors.NewBadRequest(errors.Join(labelErr, fieldErr).Error())
	}
	list := versionList{TypeMeta: metav1.TypeMeta{APIVersion: kinds.LegacyCore.String(), Kind: kinds.PropagatedVersions.Kind + "List"}, Items: []kinds.PropagatedVersion{}}
	for _, version := range p.versionsIn(view, workspace, info.Namespace) {
		if info.Verb == "get" && version.Name == info.Name {
			return version, nil
		}
		if byLabel.Matches(labels.Set{}) && byField.Matches(fields.Set{"metadata.name": version.Name, "metadata.namespace": version.Namespace}) {
			list.Items = append(list.Items, version)
		}
	}
	if info.Verb == "get" {
		return nil, apierrors.NewNotFound(resource, info.Name)
	}
	return list, nil
}

// versionsIn returns one for each legacy template in a namespace, or in all.
func (p *Propagation) versionsIn(view *reconcile.Pass, workspace, namespace string) (versions []kinds.PropagatedVersion) {
	all, _ := p.types.All(view, workspace)
	s, _ := p.settings.Get(view, workspace)
	for _, t := range all {
		if !t.Legacy() || !t.Target.Namespaced {
			continue
		}
		for _, template := range view.Objects(stored.At(t.Template), workspace, namespace) {
			in, resolved := p.intents.Get(view, p.templateOf(t.Type, template.Key))
			if !resolved {
				continue
			}
			version := kinds.PropagatedVersion{
				ObjectMeta: metav1.ObjectMeta{Namespace: in.Namespace, Name: strings.ToLower(t.Target.Kind) + "-" + in.Name, CreationTimestamp: metav1.NewTime(in.created)},
				Status:     kinds.VersionStatus{TemplateVersion: strconv.FormatInt(template.Revision, 10)},
			}
			version.SetGroupVersionKind(kinds.PropagatedVersions.GroupVersionKind)
			if override := view.Object(stored.At(t.Override), template.Key); override != nil {
				version.Status.OverridesVersion = strconv.FormatInt(override.Revision, 10)
			}
			for _, o := range p.outcomes(view, workspace, s, in) {
				if o.Status != "" || o.live == nil {
					continue
				}
				copied := kinds.ClusterVersion{ClusterName: o.Name, Version: o.live.ResourceVersion}
				if t.ByGeneration {
					copied.Version = strconv.FormatInt(o.live.Generation, 10)
				}
				version.Status.ClusterVersions = append(version.Status.ClusterVersions, copied)
			}
			versions = append(versions, version)
		}
	}
	return versions
}
