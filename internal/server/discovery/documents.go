package discovery

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/emicklei/go-restful/v3"
	crdbuilder "k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/kube-openapi/pkg/builder"
	"k8s.io/kube-openapi/pkg/builder3"
	"k8s.io/kube-openapi/pkg/common/restfuladapter"
	"k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

type swagger = spec.Swagger

func (o *OpenAPI) buildV2(definitions []*definition) (http.Handler, error) {
	static, release, err := o.staticV2.Use(struct{}{}, o.buildStaticV2)
	if err != nil {
		return nil, err
	}
	defer release()
	var parts []*swagger
	for version, serving := range servedVersions(definitions) {
		for _, d := range serving {
			part, err := crdbuilder.BuildOpenAPIV2(d, version.Version, crdbuilder.Options{V2: true, IncludeSelectableFields: true})
			if err != nil {
				return nil, fmt.Errorf("describing %s: %w", d.Name, err)
			}
			part.Definitions = handler.PruneDefaults(part.Definitions)
			parts = append(parts, part)
		}
	}
	merged, err := crdbuilder.MergeSpecs(static, parts...)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	handler.NewOpenAPIService(merged).RegisterOpenAPIVersionedService(v2Path, mux)
	return mux, nil
}

func (o *OpenAPI) buildStaticV2() (*swagger, error) {
	static, err := builder.BuildOpenAPISpecFromRoutes(restfuladapter.AdaptWebServices(slices.Collect(maps.Values(o.routes))), o.config.OpenAPIConfig)
	if err != nil {
		return nil, err
	}
	static.Definitions = handler.PruneDefaults(static.Definitions)
	return static, nil
}

func (o *OpenAPI) buildV3(path string, document v3Document) (http.Handler, error) {
	built, err := o.describeV3(document)
	if err != nil {
		return nil, err
	}
	service := handler3.NewOpenAPIService()
	service.UpdateGroupVersion(path, built)
	return http.HandlerFunc(service.HandleGroupVersion), nil
}

func (o *OpenAPI) describeV3(document v3Document) (*spec3.OpenAPI, error) {
	if document.routes != nil {
		return builder3.BuildOpenAPISpecFromRoutes(restfuladapter.AdaptWebServices([]*restful.WebService{document.routes}), o.config.OpenAPIV3Config)
	}
	var parts []*spec3.OpenAPI
	for _, d := range document.definitions {
		part, err := crdbuilder.BuildOpenAPIV3(d, document.version, crdbuilder.Options{IncludeSelectableFields: true})
		if err != nil {
			return nil, fmt.Errorf("describing %s: %w", d.Name, err)
		}
		parts = append(parts, part)
	}
	return crdbuilder.MergeSpecsV3(parts...)
}
