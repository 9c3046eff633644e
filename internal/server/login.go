package server

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
)

func (s *Server) serveLogin(w http.ResponseWriter, r *http.Request) {
	if s.options.Login == nil {
		refusal(http.StatusNotFound, metav1.StatusReasonNotFound, "this hub has no OIDC provider; its administrator can add one with --authentication-config").ServeHTTP(w, r)
		return
	}
	responsewriters.WriteRawJSON(http.StatusOK, s.options.Login, w)
}
