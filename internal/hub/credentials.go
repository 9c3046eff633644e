package hub

import "github.com/atoll-dev/atoll/internal/credentials"

func (w *wiring) addCredentials() {
	feature := credentials.Register(w.Runtime, w.Dialer, w.members, w.delivery, w.teardown)
	w.route(feature.Routes(w.api.Authorizer))
	publish(feature.Metrics())
	w.admit(credentials.NewAdmission(w.api.Authorizer))
}
