package member

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/atoll-dev/atoll/internal/tunnel"
)

// Line returns where the tunnels of the member's agent end, or nil if the hub dials the member.
func (c *Connection) Line() *tunnel.Line {
	line, _ := c.transport.(*tunnel.Line)
	return line
}

// diagnoseAgent is diagnose for a member that is reached through its agent.
func diagnoseAgent(err error) (Fault, string) {
	switch {
	case errors.Is(err, tunnel.ErrNoAgent):
		return NoAgent, tunnel.ErrNoAgent.Error() + "; its log on the member tells why"
	case errors.Is(err, tunnel.ErrNoAnswer):
		return Unreachable, tunnel.ErrNoAnswer.Error()
	case errors.Is(err, statusError(http.StatusUnauthorized)):
		return TokenRejected, "the member does not accept its agent's credentials; join the cluster again to restore its account"
	case errors.Is(err, statusError(http.StatusForbidden)):
		return TokenRejected, "the member does not let its agent read the member's ID; join the cluster again to restore its rights"
	default:
		return Unreachable, fmt.Sprintf("cannot reach the member through its agent: %s", networkCause(err))
	}
}

// throughAgent completes the outcome of a probe that went through a line.
func throughAgent(line *tunnel.Line, health Health, err error) Health {
	if version := line.AgentVersion(); shortWord.MatchString(version) {
		health.AgentVersion = version
	}
	if err != nil {
		health.Fault, health.Message = diagnoseAgent(err)
	}
	return health
}
