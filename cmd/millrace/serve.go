package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"millrace/catalog"
	"millrace/engine"
	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/gate"
	"millrace/wire/monitor"
	"millrace/wire/mysql"
	"millrace/wire/postgres"
	"millrace/wire/session"
	"millrace/wire/sqlengine"
)

type serveOptions struct {
	postgres, mysql string
	// http is nil unless the flag was given.
	http                *string
	tlsCert, tlsKey     string
	maxLogSize          string
	logFormat, logLevel string
	limits              limitOptions
	// onReady, if set, is called once clients can connect.
	onReady func()
}

func serveCommand() *cobra.Command {
	var o serveOptions
	var http string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run an instance, creating it at first use",
		Long: `Runs an instance until SIGTERM or Ctrl-C. It lives in $MILLRACE_HOME/NAME.

The first start creates the login admin, with the password in $MILLRACE_PASSWORD,
or else a generated one that is shown once.`,
		Args: noArgs("Name the instance with -I."),
		RunE: func(cmd *cobra.Command, _ []string) error {
			in, err := chosenInstance(cmd)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("http") {
				o.http = &http
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			return o.serve(ctx, in, cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.postgres, "postgres", "127.0.0.1:5440", "the `address` for PostgreSQL clients; port 0 picks a free one")
	flags.StringVar(&o.mysql, "mysql", "127.0.0.1:3340", "the `address` for MySQL clients; port 0 picks a free one")
	flags.StringVar(&http, "http", "", "the `address` for /metrics and /healthz, which need no login (default: not served)")
	flags.StringVar(&o.tlsCert, "tls-cert", "", "a PEM `file` with the certificate chain (default: a self-signed one)")
	flags.StringVar(&o.tlsKey, "tls-key", "", "a PEM `file` with that certificate's key")
	flags.StringVar(&o.maxLogSize, "max-log-size", "20GiB", "the `size` of the change log at which capture pauses")
	o.limits.register(cmd)
	flags.StringVar(&o.logFormat, "log-format", "text", "the `format` of messages on standard error: text or json")
	flags.StringVar(&o.logLevel, "log-level", "info", "the lowest `level` shown: debug, info, warn or error")
	return cmd
}

func (o serveOptions) serve(ctx context.Context, in instance, stdout io.Writer) (err error) {
	time.Local = time.UTC // the SQL engine takes today's date from it
	logger, err := newLogger(o.logFormat, o.logLevel)
	if err != nil {
		return err
	}
	slog.SetDefault(logger)
	maxLogBytes, err := parseSize("--max-log-size", o.maxLogSize)
	if err != nil {
		return err
	}
	limits, policy, err := o.limits.parse()
	if err != nil {
		return err
	}
	paceCollector()
	syscall.Umask(0o077) // the store holds the sources' data and their passwords

	store, err := catalog.OpenStore(in.dir, logger)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.withdraw(), store.Close()) }()
	// Withdraw what a killed server left, now that the lock shows it is gone.
	if err := in.withdraw(); err != nil {
		return err
	}
	cat, err := catalog.Open(store.DB)
	if err != nil {
		return err
	}
	if policy.TLS, err = serverTLS(in, o.tlsCert, o.tlsKey); err != nil {
		return err
	}
	var ports listeners
	defer ports.close()
	if err := ports.open(o); err != nil {
		return err
	}

	eng, err := engine.Open(engine.Config{DB: store.DB, Catalog: cat, Logger: logger, Version: version, MaxLogBytes: maxLogBytes, Backup: store.Backup})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, eng.Close()) }()
	sessions := session.NewServer(cat, procs.New(eng))
	sessions.Limits = limits
	if err := sqlengine.AnnounceMaxMessage(policy.MaxMessage); err != nil {
		return err
	}
	if err := announce(in, cat, ports, stdout); err != nil {
		return err
	}

	clients := gate.New(sessions, policy)
	g, ctx := errgroup.WithContext(ctx)
	g.Go(func() error { return postgres.Serve(ctx, ports.postgres, clients) })
	g.Go(func() error { return mysql.Serve(ctx, ports.mysql, clients) })
	if ports.http != nil {
		g.Go(func() error {
			return monitor.Server{Engine: eng, Version: version, MaxLogBytes: maxLogBytes, Policy: policy}.Serve(ctx, ports.http)
		})
	}
	if o.onReady != nil {
		o.onReady()
	}
	<-ctx.Done()
	logger.Info("shutting down")
	return g.Wait()
}

// announce sets up the logins and says how to connect. It comes after all else that can fail,
// so that a generated password is not lost in the output of a failed start.
func announce(in instance, cat *catalog.Catalog, ports listeners, stdout io.Writer) error {
	pg, my := ports.postgres.Addr(), ports.mysql.Addr()
	info := serverInfo{PID: os.Getpid(), Postgres: pg.String(), MySQL: my.String(), Login: catalog.OwnerLogin}
	generated, err := ensureAdmin(cat)
	if err != nil {
		return err
	}
	pgHost, pgPort := reachable(pg)
	myHost, myPort := reachable(my)
	fmt.Fprintf(stdout, "Millrace %s is serving the instance %s, in %s. Connect with one of:\n\n", version, in.name, in.dir)
	fmt.Fprintf(stdout, "  psql -h %s -p %d -U %s master\n", pgHost, pgPort, adminLogin)
	fmt.Fprintf(stdout, "  mysql -h %s -P %d -u %s -p\n", myHost, myPort, adminLogin)
	fmt.Fprintf(stdout, "  %s -c 'EXEC sys.sp_help'\n\n", in.command("sql"))
	ready := []slog.Attr{slog.String("instance", in.name), slog.String("version", version), slog.String("postgres", info.Postgres), slog.String("mysql", info.MySQL)}
	if ports.http != nil {
		info.HTTP = ports.http.Addr().String()
		ready = append(ready, slog.String("http", info.HTTP))
		host, port := reachable(ports.http.Addr())
		fmt.Fprintf(stdout, "Metrics are at http://%s/metrics\n\n", net.JoinHostPort(host, strconv.Itoa(port)))
	}
	if generated != "" {
		fmt.Fprintf(stdout, "The password of %s, shown only this once: %s\n\n", adminLogin, generated)
	}
	if info.Password, err = renewOwner(cat); err != nil {
		return err
	}
	slog.LogAttrs(context.Background(), slog.LevelInfo, "ready", ready...)
	return in.publish(info)
}

func parseSize(flag, text string) (int64, error) {
	// humanize drops commas, and would read 1,5GB as 15GB.
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, change.InvalidArgument.Errorf("%s cannot be %q", flag, text).Hintf("Give a size such as 500MB or 1.5GiB.")
	}
	return int64(size), nil
}

func newLogger(format, level string) (*slog.Logger, error) {
	var lowest slog.Level
	if lowest.UnmarshalText([]byte(level)) != nil {
		return nil, change.InvalidArgument.Errorf("--log-level cannot be %q", level).Hintf("Use debug, info, warn or error.")
	}
	switch options := (&slog.HandlerOptions{Level: lowest}); format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return nil, change.InvalidArgument.Errorf("--log-format cannot be %q", format).Hintf("Use text or json.")
}
