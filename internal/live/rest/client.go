// Package rest takes a reading from a JobManager's REST API. It sends GET requests only, and their number depends on
// the job's vertices, not on its subtasks.
package rest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/flinksim/flinksim/internal/printable"
)

const (
	maxReply       = 64 << 20
	maxRedirects   = 5
	maxConcurrency = 4
	// A JobManager answers 503 while it elects a leader, and now and then 500 while its metrics change.
	tries      = 3
	retryPause = 200 * time.Millisecond
)

// Access is how to reach a cluster. No part of it appears in an error.
type Access struct {
	// Token is a bearer token. It beats User, which beats a user in the address.
	Token          string
	User, Password string
	// Roots is PEM text of authorities to trust beside the system's.
	Roots []byte
	// Certificates are offered to a server that asks for one.
	Certificates []tls.Certificate
	// Timeout is that of each request.
	Timeout time.Duration
}

// Client reads one cluster.
type Client struct {
	base *url.URL
	http *http.Client
	// turns limits the requests in flight, apart from their timeouts.
	turns chan struct{}
	// JobInAddress is the id of the job that the address shows, if it was copied from Flink's web page.
	JobInAddress string
}

var jobPage = regexp.MustCompile(`^/job/(?:\w+/)?([0-9a-f]{32})`)

// NewClient checks the address and the access, and sends nothing. Any error is the user's to fix.
func NewClient(address string, access Access) (*Client, error) {
	base, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	if access.User == "" && base.User != nil {
		access.User = base.User.Username()
		access.Password, _ = base.User.Password()
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = maxConcurrency
	transport.TLSClientConfig = &tls.Config{Certificates: access.Certificates}
	if access.Roots != nil {
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(access.Roots) {
			return nil, errors.New("the file of --ca holds no PEM certificate; convert a Java trust store with keytool -exportcert -rfc")
		}
		transport.TLSClientConfig.RootCAs = roots
	}
	c := &Client{base: base, turns: make(chan struct{}, maxConcurrency)}
	c.http = &http.Client{Transport: authorizer{transport, base, access}, Timeout: access.Timeout, CheckRedirect: checkRedirect}
	if match := jobPage.FindStringSubmatch(base.Fragment); match != nil {
		c.JobInAddress = match[1]
	}
	base.User, base.Fragment = nil, ""
	return c, nil
}

// parseAddress never quotes the address, which may hold a password in any place if it is mistyped.
func parseAddress(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https" ||
		strings.Contains(base.Path+base.RawQuery+base.Fragment, "@") {
		return nil, errors.New("the address is not like http://host:8081 or https://user:password@host/prefix; " +
			"in a password, write / ? # and @ as %2F %3F %23 and %40")
	}
	return base, nil
}

// authorizer adds the credentials below the level of redirects, and only for the scheme, host and port that the user
// named. The standard client would also pass them to other ports and to subdomains.
type authorizer struct {
	next   http.RoundTripper
	base   *url.URL
	access Access
}

func (a authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	if sameOrigin(request.URL, a.base) {
		request = request.Clone(request.Context())
		if a.access.Token != "" {
			request.Header.Set("Authorization", "Bearer "+a.access.Token)
		} else if a.access.User != "" || a.access.Password != "" {
			request.SetBasicAuth(a.access.User, a.access.Password)
		}
	}
	return a.next.RoundTrip(request)
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

func checkRedirect(request *http.Request, before []*http.Request) error {
	// The address's query may hold a proxy's token.
	request.Header.Del("Referer")
	if len(before) > maxRedirects {
		return errors.New("too many redirects")
	}
	return nil
}

// statusError is a reply other than 200. Its body is not kept, since a proxy may echo the request.
type statusError struct {
	code int
	// elsewhere is the origin that a redirect led to, if that is another one.
	elsewhere string
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("%d %s", e.code, http.StatusText(e.code))
	switch {
	case e.elsewhere != "":
		return text + ", after a redirect to " + e.elsewhere + ", which is sent no credentials; if that is the cluster, use its address"
	case e.code == http.StatusUnauthorized || e.code == http.StatusForbidden:
		return text + "; check FLINKSIM_TOKEN or FLINKSIM_USER"
	case e.code == http.StatusNotFound:
		return text + "; check that the address, with any path prefix, is that of Flink's web page"
	}
	return text
}

// refused reports whether the server answered, but would not give what was asked for.
func refused(err error) bool {
	_, ok := errors.AsType[*statusError](err)
	return ok
}

func answered(err error, code int) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.code == code
}

// get decodes the reply to a path below the base address.
func (c *Client) get[Reply any](ctx context.Context, path string, query url.Values) (Reply, error) {
	var reply Reply
	address := c.base.JoinPath(path)
	if len(query) > 0 {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+query.Encode(), "&")
	}
	body, err := c.fetch(ctx, address)
	for try := 1; try < tries && worthRetrying(err); try++ {
		if err = pause(ctx, retryPause); err == nil {
			body, err = c.fetch(ctx, address)
		}
	}
	if err == nil {
		if err = json.Unmarshal(body, &reply); err != nil {
			err = fmt.Errorf("the reply is not Flink's JSON, and may be a login page: %w", err)
		}
	}
	if err != nil {
		return reply, fmt.Errorf("GET %s from %s: %w", printable.Line(path), c.base.Host, err)
	}
	return reply, nil
}

func worthRetrying(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.code >= http.StatusInternalServerError
}

func (c *Client) fetch(ctx context.Context, address *url.URL) ([]byte, error) {
	c.turns <- struct{}{}
	defer func() { <-c.turns }()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, c.explain(err)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.explain(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		status := &statusError{code: response.StatusCode}
		if last := response.Request.URL; !sameOrigin(last, c.base) {
			status.elsewhere = printable.Line(last.Scheme + "://" + last.Host)
		}
		return nil, status
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	if len(body) > maxReply {
		return nil, fmt.Errorf("the reply is longer than %d MB", maxReply>>20)
	}
	return body, c.explain(err)
}

// explain drops the address that the standard client puts in its errors, and adds the likely fix.
func (c *Client) explain(err error) error {
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %s; check the address, or raise --timeout", c.http.Timeout)
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w; give the authority's certificate with --ca", err)
	}
	// crypto/tls does not export the alerts that a server sends.
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "remote error" && strings.Contains(err.Error(), "certificate") {
		return fmt.Errorf("%w; give a certificate that the server accepts with --cert", err)
	}
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
