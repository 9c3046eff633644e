package server

import (
	"net/http"
	"time"

	extensionsserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	"k8s.io/apiserver/pkg/features"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/apiserver/pkg/util/feature"
	openapifeatures "k8s.io/apiserver/pkg/util/openapi"
	"k8s.io/client-go/rest"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/capabilities"
	generatedopenapi "k8s.io/kubernetes/pkg/generated/openapi"

	"github.com/atoll-dev/atoll/internal/server/authn"
	"github.com/atoll-dev/atoll/internal/server/fair"
)

// http2Streams is how many requests one connection may carry at once, as in kube-apiserver.
const http2Streams = 1000

// setFeatureGates turns off what assumes a single cluster. Upstream keeps these settings for the whole process.
func setFeatureGates() error {
	// Whether a privileged Pod may run is for the member to decide.
	capabilities.Setup(true, 0)
	return feature.DefaultMutableFeatureGate.SetFromMap(map[string]bool{
		// Its cache of decisions does not know of workspaces.
		string(features.ConstrainedImpersonation): false,
		// Lists come from the store's cache.
		string(features.EtcdRangeStream): false,
	})
}

func (s *Server) genericConfig(admit admission.Interface, dispatch *dispatcher) *genericserver.Config {
	config := genericserver.NewConfig(legacyscheme.Codecs)
	config.EffectiveVersion = newVersion()
	config.SecureServing = &genericserver.SecureServingInfo{
		Listener: s.options.Listener, Cert: s.options.Certificate, SNICerts: s.options.NamedCertificates,
		ClientCA: s.options.ClientCA, HTTP2MaxStreamsPerConnection: http2Streams,
	}
	config.ExternalAddress = s.options.Listener.Addr().String()
	config.LoopbackClientConfig = &rest.Config{}
	config.Authentication.APIAudiences = authn.Audiences()
	config.Authentication.Authenticator = authn.New(s.certificates, s.bearer)
	config.Authorization.Authorizer = authorizer.AuthorizerFunc(s.authorize)
	config.AdmissionControl = admit
	config.LongRunningFunc = dispatch.isLongRunning
	config.BuildHandlerChainFunc = func(builtIn http.Handler, c *genericserver.Config) http.Handler {
		dispatch.builtIn = builtIn
		limited := &limiter{next: dispatch, store: s.options.Runtime.Store(), turns: fair.New()}
		return s.withConsole(s.withWorkspace(genericserver.DefaultBuildHandlerChain(s.withVisit(s.withFallback(limited)), c)))
	}
	config.MaxRequestsInFlight, config.MaxMutatingRequestsInFlight = 0, 0
	config.ReadyzChecks = append(config.ReadyzChecks, healthz.NamedCheck("etcd", s.checkEtcd))
	config.ShutdownSendRetryAfter, config.ShutdownWatchTerminationGracePeriod = true, time.Second
	config.EnableIndex = false
	describeAPIs(config)
	return config
}

// describeAPIs gives the server the schemas of the built-in kinds. The documents are served by package discovery.
func describeAPIs(config *genericserver.Config) {
	definitions := openapifeatures.GetOpenAPIDefinitionsWithoutDisabledFeatures(generatedopenapi.GetOpenAPIDefinitions)
	namer := openapi.NewDefinitionNamer(legacyscheme.Scheme, extensionsserver.Scheme, aggregatorscheme.Scheme)
	config.OpenAPIConfig = genericserver.DefaultOpenAPIConfig(definitions, namer)
	config.OpenAPIV3Config = genericserver.DefaultOpenAPIV3Config(definitions, namer)
	config.OpenAPIConfig.Info.Title, config.OpenAPIV3Config.Info.Title = "Kubernetes", "Kubernetes"
	config.SkipOpenAPIInstallation = true
}
