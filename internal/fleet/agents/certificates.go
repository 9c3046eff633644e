package agents

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/client-go/util/retry"

	fleetv1 "github.com/atoll-dev/atoll/api/fleet/v1alpha1"
	"github.com/atoll-dev/atoll/internal/tunnel"
)

func (a *Agents) serveCertificate(w http.ResponseWriter, r *http.Request) error {
	var asked tunnel.CertificateRequest
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, tunnel.MaxMessage)).Decode(&asked); err != nil {
		return apierrors.NewBadRequest("the body is not a request for a certificate: " + err.Error())
	}
	request, err := asked.Parse()
	if err != nil {
		return apierrors.NewBadRequest("the PKCS #10 request is unusable: " + err.Error())
	}
	var id tunnel.Identity
	if asked.Token != "" {
		id, err = a.spend(r, fleetv1.SpentToken{TokenHash: tunnel.Hash([]byte(asked.Token)), KeyHash: tunnel.Hash(request.RawSubjectPublicKeyInfo)})
	} else {
		_, id = a.find(r)
		if err = a.authority.VerifyRenewal(asked, id); err != nil {
			err = refuse(err)
		}
	}
	if err != nil {
		return err
	}
	certificate, err := a.authority.Issue(id, request)
	if err == nil {
		responsewriters.WriteRawJSON(http.StatusOK, tunnel.CertificateReply{Certificate: certificate}, w)
	}
	return err
}

// spend stores that a token is used, before anything is issued for it. Of two who try at once, one meets a conflict.
func (a *Agents) spend(r *http.Request, use fleetv1.SpentToken) (id tunnel.Identity, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var cluster *fleetv1.Cluster
		cluster, id = a.find(r)
		if err := checkToken(cluster, use, time.Now()); err != nil {
			return refuse(err)
		}
		cluster = cluster.DeepCopy()
		cluster.Status.SpentToken = &use
		_, err := a.clusters.UpdateStatus(a.runtime.View(r.Context()), id.Workspace, cluster)
		return err
	})
	return id, err
}

// checkToken returns why a token may not be used so, or nil. cluster may be nil.
func checkToken(cluster *fleetv1.Cluster, use fleetv1.SpentToken, now time.Time) error {
	if cluster == nil || subtle.ConstantTimeCompare([]byte(use.TokenHash), []byte(cluster.Spec.Agent.TokenHash)) != 1 {
		return errors.New("the token is not for this cluster as it is joined now")
	}
	switch spent := cluster.Status.SpentToken; {
	case spent != nil && spent.TokenHash == use.TokenHash && spent.KeyHash != use.KeyHash:
		return errors.New("the token has been used already")
	case now.After(cluster.Spec.Agent.TokenExpires.Time):
		return errors.New("the token has expired")
	default:
		return nil
	}
}
