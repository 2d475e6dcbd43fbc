package rest_test

import (
	"crypto/tls"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flinksim/flinksim/internal/live/mock"
	"github.com/flinksim/flinksim/internal/live/reading"
	"github.com/flinksim/flinksim/internal/live/rest"
)

// quick is a cluster whose job does not run, so that nothing waits for metrics.
func quick() *mock.JobManager {
	return mock.New("restarting-2.2")
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func read(t *testing.T, address string, access rest.Access) (*reading.Reading, error) {
	if access.Timeout == 0 {
		access.Timeout = time.Minute
	}
	client, err := rest.NewClient(address, access)
	if err != nil {
		return nil, err
	}
	return client.Read(t.Context(), mock.Request())
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("error = %v, want one with %q and no credential", err, want)
	}
}

func TestCredentialsPrefixAndQueryReachEveryRequest(t *testing.T) {
	for name, c := range map[string]struct {
		userinfo string
		access   rest.Access
		want     string
	}{
		"none":          {},
		"token":         {"", rest.Access{Token: "s3cret"}, "Bearer s3cret"},
		"user":          {"", rest.Access{User: "a", Password: "b/c"}, "Basic YTpiL2M="},
		"address":       {"a:b%2Fc@", rest.Access{}, "Basic YTpiL2M="},
		"token and URL": {"a:b@", rest.Access{Token: "s3cret"}, "Bearer s3cret"},
	} {
		t.Run(name, func(t *testing.T) {
			flink := http.StripPrefix("/proxy/app 1", quick())
			address := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if got := r.Header.Get("Authorization"); got != c.want || r.Method != http.MethodGet || r.FormValue("key") != "k" {
					t.Errorf("%s %s with %q, want GET with key=k and %q", r.Method, r.URL, got, c.want)
				}
				flink.ServeHTTP(w, r)
			})
			r, err := read(t, strings.Replace(address, "//", "//"+c.userinfo, 1)+"/proxy/app%201/?key=k#/overview", c.access)
			if err != nil || len(r.Jobs) != 1 || len(r.Unread) > 0 {
				t.Errorf("read = %+v, %v", r, err)
			}
		})
	}
}

func TestRedirectsCarryCredentialsToTheSameOriginOnly(t *testing.T) {
	flink := quick()
	var asked atomic.Int32
	other := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.Header.Get("Authorization") != "" || r.Referer() != "" {
			t.Errorf("another port was sent %v", r.Header)
		}
		flink.ServeHTTP(w, r)
	})
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			t.Errorf("%s lost its credentials", r.URL)
		}
		if path, moved := strings.CutPrefix(r.URL.Path, "/moved"); moved {
			http.Redirect(w, r, other+path, http.StatusTemporaryRedirect)
		} else {
			http.Redirect(w, r, "/moved"+path, http.StatusTemporaryRedirect)
		}
	})
	for _, access := range []rest.Access{{Token: "s3cret"}, {}} {
		if _, err := read(t, strings.Replace(first, "//", "//me:s3cret@", 1)+"?key=s3cret", access); err != nil || asked.Load() == 0 {
			t.Errorf("after %d redirects: %v", asked.Load(), err)
		}
	}
}

func TestPrivateAuthority(t *testing.T) {
	server := httptest.NewUnstartedServer(quick())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	_, err := read(t, server.URL, rest.Access{})
	wantError(t, err, "--ca")
	_, err = read(t, server.URL, rest.Access{Roots: []byte("\xfe\xed\xfe\xed")})
	wantError(t, err, "no PEM certificate")
	roots := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if _, err := read(t, server.URL, rest.Access{Roots: roots}); err != nil {
		t.Error(err)
	}
}

func TestMutualAuthentication(t *testing.T) {
	server := httptest.NewUnstartedServer(quick())
	server.Config.ErrorLog, server.TLS = log.New(io.Discard, "", 0), &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	access := rest.Access{Roots: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})}
	_, err := read(t, server.URL, access)
	wantError(t, err, "--cert")
	access.Certificates = server.TLS.Certificates
	if _, err := read(t, server.URL, access); err != nil {
		t.Error(err)
	}
}

func TestTaskManagersThatFlinkStartedAreKnownByTheirIDs(t *testing.T) {
	for id, want := range map[string]bool{
		"orders-taskmanager-1-12": true, "container_e05_1700000000000_0042_01_000002": true,
		"10.0.3.7:6122-4f1c2a": false, "flink-taskmanager-7d9c5b6f4-x2x9k": false, "flink-taskmanager-0": false,
	} {
		flink := quick()
		flink.Replies["/taskmanagers"] = []byte(`{"taskmanagers": [{"id": "` + id + `", "slotsNumber": 2}]}`)
		if r, err := read(t, serve(t, flink.ServeHTTP), rest.Access{}); err != nil || r.Cluster.Elastic != want {
			t.Errorf("%s: got %+v, %v", id, r, err)
		}
	}
}

func TestErrorsNameTheCauseAndNoCredential(t *testing.T) {
	text := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	for want, handler := range map[string]http.HandlerFunc{
		"check FLINKSIM_TOKEN": func(w http.ResponseWriter, r *http.Request) { http.Error(w, r.URL.String(), http.StatusUnauthorized) },
		"path prefix":          http.NotFound,
		"login page":           text("<html>s3cret</html>"),
		"no flink-version":     text("{}"),
		"too many redirects":   func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, r.URL.String(), http.StatusFound) },
		"longer than 64 MB": func(w http.ResponseWriter, _ *http.Request) {
			for endless, err := make([]byte, 1<<20), error(nil); err == nil; {
				_, err = w.Write(endless)
			}
		},
	} {
		_, err := read(t, strings.Replace(serve(t, handler), "//", "//s3cret:s3cret@", 1)+"/?key=s3cret", rest.Access{})
		wantError(t, err, want)
	}
}

func TestTimeoutCoversAReplyThatNeverEnds(t *testing.T) {
	for _, startsToAnswer := range []bool{false, true} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if startsToAnswer {
				_ = http.NewResponseController(w).Flush()
			}
			<-r.Context().Done()
		})
		_, err := read(t, address+"?key=s3cret", rest.Access{Timeout: 50 * time.Millisecond})
		wantError(t, err, "raise --timeout")
	}
}

func TestBadAddressesAreRefusedUnquoted(t *testing.T) {
	for _, address := range []string{
		"ftp://me:s3cret@host", "http://me:s3cret/x@host", "http://s3cret:1/x@host", "http://s3cret:1#x@host", "http:/me:s3cret@host",
		"http://", "http://me:s3cret%zz@host",
	} {
		_, err := rest.NewClient(address, rest.Access{})
		wantError(t, err, "the address is not like")
	}
}

func TestJobInAddress(t *testing.T) {
	const id = "0123456789abcdef0123456789abcdef"
	for _, page := range []string{"/job/running/" + id + "/overview", "/job/" + id} {
		if client, err := rest.NewClient("localhost:8081/#"+page, rest.Access{}); err != nil || client.JobInAddress != id {
			t.Errorf("%s gives %+v, %v", page, client, err)
		}
	}
}

func TestLeaderElectionIsWaitedOut(t *testing.T) {
	flink := quick()
	var asked atomic.Int32
	_, err := read(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		flink.ServeHTTP(w, r)
	}), rest.Access{})
	if err != nil {
		t.Error(err)
	}
}
