package view

import (
	"strings"

	"github.com/atoll-dev/atoll/internal/credentials/report"
)

// IdentityState returns one word for how far an identity has come.
func IdentityState(i report.Identity) string {
	if i.Rotating && i.State == report.Provisioned {
		return "Rotating"
	}
	return string(i.State)
}

// IdentityTrouble returns all that is said against an identity.
func IdentityTrouble(i report.Identity) string {
	return strings.Trim(i.Message+"; "+i.Upkeep, "; ")
}
