package authn

import (
	"context"
	"errors"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apiserver/pkg/apis/apiserver"
	"k8s.io/apiserver/pkg/apis/apiserver/install"
	"k8s.io/apiserver/pkg/apis/apiserver/validation"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/cel"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/plugin/pkg/authenticator/token/oidc"

	loginv1 "github.com/atoll-dev/atoll/api/login/v1"
)

// OIDC reads Kubernetes' AuthenticationConfiguration file. It returns an authenticator for each issuer,
// and the settings by which "atoll login" reaches the first. The issuers need not be up yet.
func OIDC(ctx context.Context, path string) ([]authenticator.Token, *loginv1.Settings, error) {
	config, err := readAuthenticationConfig(path)
	if err != nil {
		return nil, nil, fmt.Errorf("authentication config %s: %w", path, err)
	}
	var tokens []authenticator.Token
	for _, jwt := range config.JWT {
		token, err := newIssuer(ctx, jwt)
		if err != nil {
			return nil, nil, fmt.Errorf("authentication config %s: issuer %s: %w", path, jwt.Issuer.URL, err)
		}
		tokens = append(tokens, authenticator.WrapAudienceAgnosticToken(Audiences(), token))
	}
	first := config.JWT[0].Issuer
	return tokens, &loginv1.Settings{Issuer: first.URL, ClientID: first.Audiences[0], CertificateAuthority: first.CertificateAuthority}, nil
}

func readAuthenticationConfig(path string) (*apiserver.AuthenticationConfiguration, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	install.Install(scheme)
	decoded, err := runtime.Decode(serializer.NewCodecFactory(scheme, serializer.EnableStrict).UniversalDecoder(), content)
	if err != nil {
		return nil, err
	}
	config, ok := decoded.(*apiserver.AuthenticationConfiguration)
	switch {
	case !ok:
		return nil, errors.New("its kind must be AuthenticationConfiguration")
	case len(config.JWT) == 0:
		return nil, errors.New("it has no jwt entry")
	case config.Anonymous != nil && config.Anonymous.Enabled:
		return nil, errors.New("anonymous access cannot be enabled; the health and version paths need no credentials anyway")
	}
	return config, validation.ValidateAuthenticationConfiguration(cel.NewDefaultCompiler(), config, nil).ToAggregate()
}

func newIssuer(ctx context.Context, jwt apiserver.JWTAuthenticator) (authenticator.Token, error) {
	options := oidc.Options{JWTAuthenticator: jwt, SupportedSigningAlgs: oidc.AllValidSigningAlgorithms()}
	if pem := jwt.Issuer.CertificateAuthority; pem != "" {
		ca, err := dynamiccertificates.NewStaticCAContent("oidc", []byte(pem))
		if err != nil {
			return nil, err
		}
		options.CAContentProvider = ca
	}
	return oidc.New(ctx, options)
}
