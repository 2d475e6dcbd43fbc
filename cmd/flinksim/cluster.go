package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/internal/live/reading"
	"github.com/flinksim/flinksim/internal/live/rest"
)

const (
	maxCredentialFile = 4 << 20
	maxWindow         = time.Hour
)

// clusterFlags are the flags that [readCluster] reads, followed by a command's own. The environment is read there, and
// not by the cli package, whose help would show it.
func clusterFlags(own ...cli.Flag) []cli.Flag {
	return formatFlags(append(own,
		&cli.StringFlag{Name: "job", Usage: "read the job with this name or `ID`"},
		&cli.DurationFlag{Name: "window", Value: 10 * time.Second, Usage: "watch the metrics for this `TIME`"},
		&cli.DurationFlag{Name: "timeout", Value: 30 * time.Second, Usage: "give each request this `TIME`"},
		&cli.StringFlag{Name: "token", Usage: "send this bearer `TOKEN`; safer in FLINKSIM_TOKEN"},
		&cli.StringFlag{Name: "user", Usage: "send `USER:PASSWORD` as basic authentication; safer in FLINKSIM_USER"},
		&cli.StringFlag{Name: "ca", Usage: "also trust the authorities in this PEM `FILE`", TakesFile: true},
		&cli.StringFlag{Name: "cert", Usage: "identify with the certificate and key in this PEM `FILE`", TakesFile: true},
	)...)
}

// clusterInputs are the files that [readCluster] may read.
func clusterInputs(c *cli.Command) []string {
	return []string{c.Args().First(), c.String("ca"), c.String("cert")}
}

// jobChoice picks from a cluster's jobs, given what --job or the address asks for.
type jobChoice func(jobs []reading.Job, wanted string) ([]reading.Job, error)

// readCluster reads the jobs that choose picks, from the command's argument: a REST address or a saved reading.
func readCluster(ctx context.Context, c *cli.Command, choose jobChoice, skipState bool) (*reading.Reading, error) {
	source, err := oneArgument(c)
	if err != nil {
		return nil, err
	}
	var r *reading.Reading
	if isFile(source) {
		if r, err = reading.Open(source); err == nil {
			r.Jobs, err = choose(r.Jobs, c.String("job"))
		}
	} else {
		r, err = readAddress(ctx, c, source, choose, skipState)
	}
	if is[*reading.ChoiceError](err) {
		return nil, badInput(err)
	}
	return r, err
}

// isFile takes a missing file for one too, unless its name could be an address or hold a password.
func isFile(source string) bool {
	_, err := os.Stat(source)
	return err == nil || !strings.ContainsAny(strings.TrimPrefix(source, filepath.VolumeName(source)), ":@?")
}

func readAddress(ctx context.Context, c *cli.Command, address string, choose jobChoice, skipState bool) (*reading.Reading, error) {
	window := c.Duration("window")
	if window < time.Second || window > maxWindow || c.Duration("timeout") <= 0 {
		return nil, badInputf("--window must be from 1s to 1h, and --timeout above 0")
	}
	access, err := clusterAccess(c)
	if err != nil {
		return nil, badInput(err)
	}
	client, err := rest.NewClient(address, access)
	if err != nil {
		return nil, badInput(err)
	}
	progress := startProgress(c, "watching the metrics")
	defer progress.stop()
	return client.Read(ctx, rest.Request{
		Window: window, SkipState: skipState, Progress: progress.counter(0),
		Choose: func(jobs []reading.Job) ([]reading.Job, error) {
			return choose(jobs, cmp.Or(c.String("job"), client.JobInAddress))
		},
	})
}

func clusterAccess(c *cli.Command) (access rest.Access, err error) {
	token, user := c.String("token"), c.String("user")
	if token == "" && user == "" {
		token, user = os.Getenv("FLINKSIM_TOKEN"), os.Getenv("FLINKSIM_USER")
	}
	if token != "" && user != "" {
		return access, errors.New("there is both a token and a user; give one")
	}
	access.Token, access.Timeout = strings.TrimPrefix(strings.TrimSpace(token), "Bearer "), c.Duration("timeout")
	access.User, access.Password, _ = strings.Cut(user, ":")
	if path := c.String("ca"); path != "" {
		if access.Roots, err = files.ReadText(path, maxCredentialFile); err != nil {
			return access, err
		}
	}
	if path := c.String("cert"); path != "" {
		pair, err := files.ReadText(path, maxCredentialFile)
		if err != nil {
			return access, err
		}
		certificate, err := tls.X509KeyPair(pair, pair)
		if err != nil {
			return access, &files.InputError{Path: path, Err: errors.New("it must hold a certificate and its unencrypted key, both as PEM")}
		}
		access.Certificates = []tls.Certificate{certificate}
	}
	return access, nil
}
