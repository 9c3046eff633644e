package differential

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"k8s.io/client-go/rest"
)

// Request is one HTTP request. Its content and its answer are JSON unless it says otherwise.
type Request struct {
	Method, Path        string
	Query               url.Values
	ContentType, Accept string
	Body                []byte
	// Until ends a watch at the first event of the object with this name. A bookmark has none.
	Until string
}

func (r Request) String() string {
	return fmt.Sprintf("%s %s?%s %s%s %s", r.Method, r.Path, r.Query.Encode(), r.ContentType, r.Accept, r.Body)
}

// Answer is what a server said. The body of a watch is the list of its events.
type Answer struct {
	Code        int
	ContentType string
	Warnings    []string
	Body        []byte
}

// metadata is what a later request may need from an object or a list.
type metadata struct {
	Name, UID, ResourceVersion, Continue string
}

// metadataOf returns the zero value for anything but an object or a list.
func metadataOf(document []byte) metadata {
	var object struct{ Metadata metadata }
	_ = json.Unmarshal(document, &object)
	return object.Metadata
}

type server struct {
	url    string
	client *http.Client
	mask   mask
}

func newServer(config *rest.Config) (*server, error) {
	client, err := rest.HTTPClientFor(config)
	return &server{url: config.Host, client: client, mask: mask{uids: map[string]string{}}}, err
}

func (s *server) send(ctx context.Context, r Request) (Answer, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, s.url+r.Path+"?"+r.Query.Encode(), bytes.NewReader(r.Body))
	if err != nil {
		return Answer{}, err
	}
	request.Header.Set("Content-Type", cmp.Or(r.ContentType, "application/json"))
	request.Header.Set("Accept", cmp.Or(r.Accept, "application/json"))
	request.Header.Set("User-Agent", "differential")
	response, err := s.client.Do(request)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	answer := Answer{Code: response.StatusCode, ContentType: response.Header.Get("Content-Type"), Warnings: response.Header.Values("Warning")}
	if r.Query.Has("watch") && answer.Code == http.StatusOK {
		answer.Body, err = readEvents(response.Body, r.Until)
	} else {
		answer.Body, err = io.ReadAll(response.Body)
	}
	return answer, err
}

func readEvents(stream io.Reader, until string) ([]byte, error) {
	type event struct {
		Type   string          `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	var events []event
	for decoder := json.NewDecoder(stream); ; {
		var e event
		if err := decoder.Decode(&e); err != nil {
			return nil, fmt.Errorf("the watch ended after %d events: %w", len(events), err)
		}
		if events = append(events, e); e.Type == "ERROR" || metadataOf(e.Object).Name == until {
			return json.Marshal(events)
		}
	}
}
