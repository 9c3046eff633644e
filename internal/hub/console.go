package hub

import (
	"context"
	"net/http"

	"github.com/atoll-dev/atoll/internal/console"
	"github.com/atoll-dev/atoll/internal/server/loopback"
	"github.com/atoll-dev/atoll/internal/store/expiring"
)

// console returns this replica's console. Its requests go the whole way, as those of any client do.
func (p *process) console(ctx context.Context, self *loopback.Transport) http.Handler {
	return console.New(ctx, console.Options{
		Hub: loopback.Outsider{Transport: self}, Login: p.serving.Login,
		Sessions: expiring.New(p.backend.Client, "console", console.SessionsPerUser),
	})
}
