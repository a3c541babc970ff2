package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/demosite"
)

func newSiteCommand() *cobra.Command {
	var (
		port         uint16
		isRedesigned bool
	)
	cmd := &cobra.Command{
		Use:   "site",
		Short: "Serve the demo site on loopback",
		Long: `Site serves a fictional bookshop for the examples to crawl, until it is
interrupted. It prints its URL once it is listening. A POST to /next-day
replaces a book and changes two prices.`,
		Example: `  spidergen site
  spidergen site --port 0`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
			if err != nil {
				return fmt.Errorf("%w; choose another port with --port", err)
			}
			handler := demosite.New()
			if isRedesigned {
				handler = demosite.NewRedesigned()
			}
			server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
			context.AfterFunc(ctx, func() { _ = server.Close() })
			if _, err := fmt.Fprintf(cmd.OutOrStdout(), "http://%s\n", listener.Addr()); err != nil {
				return err
			}
			cmd.PrintErrln("Serving the demo site. Press Ctrl-C to stop.")
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 8700, "listen on this `port` of 127.0.0.1; 0 selects a free port")
	cmd.Flags().BoolVar(&isRedesigned, "redesign", false, "serve the same books with other markup, to try repair on")
	return cmd
}
