package loopback

import (
	"io"
	"net/http"
	"testing"
)

func TestAHandlerThatPanicsFailsItsRequestAndNothingElse(t *testing.T) {
	client := http.Client{Transport: &Transport{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "half")
		panic(http.ErrAbortHandler)
	})}}
	for _, url := range []string{"http://hub/api", "http://hub/api?watch=true"} {
		response, err := client.Get(url)
		if err == nil {
			_, err = io.ReadAll(response.Body)
			_ = response.Body.Close()
		}
		if err == nil {
			t.Errorf("the answer to %s looks whole", url)
		}
	}
}
