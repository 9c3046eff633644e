package server

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/atoll-dev/atoll/internal/shape"
)

// longestBody is upstream's limit. YAML aliases may add as much again.
const longestBody = 3 << 20

// withBodyCheck refuses a request for a resource whose body would cost far more than its length to decode.
func withBodyCheck(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := checkBody(r); err != nil {
			fail(w, r, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func checkBody(r *http.Request) error {
	info, _ := request.RequestInfoFrom(r.Context())
	if !info.IsResourceRequest || r.Method == http.MethodGet {
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, longestBody+1))
	if err != nil {
		return apierrors.NewBadRequest("reading the request's body: " + err.Error())
	}
	if len(body) > longestBody {
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", longestBody))
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	switch format := strings.ToLower(r.Header.Get("Content-Type")); {
	case strings.Contains(format, "yaml"):
		err = shape.CheckYAML(body, longestBody)
	case !strings.Contains(format, "protobuf"):
		err = shape.CheckJSON(body)
	case info.APIGroup == apiextensionsv1.GroupName:
		// No other kind's message can hold itself, and theirs may hold any bytes.
		err = shape.CheckProtobuf(bytes.TrimPrefix(body, []byte("k8s\x00")))
	}
	if err != nil {
		return apierrors.NewBadRequest("the request's body is refused: " + err.Error())
	}
	return nil
}
