package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/gopapi/gopapi/internal/backend/management"
	"github.com/gopapi/gopapi/internal/tool/exporter"
	"github.com/gopapi/gopapi/internal/tool/watch"
)

// watchProcessors is how many cores may run watch's Go code at once. Go keeps caches and compressors for each, which
// would make the memory grow with the size of the node. A thread that waits in a vendor's library does not count.
const watchProcessors = 2

func watchCommand(out *output) *cobra.Command {
	command := &cobra.Command{
		Use:   "watch",
		Short: "Show every GPU of this machine live, or serve them to Prometheus",
		Long: `Shows the load, memory, power and processes of every GPU, until Ctrl-C.
It needs no privilege, and takes no counters from any other tool.`,
		Example: `  gopapi watch
  gopapi watch --format jsonl --interval 10s > node.jsonl   # keep a log
  gopapi watch --listen 9400 --names dcgm                   # serve Prometheus, under dcgm-exporter's names`,
		SuggestFor: []string{"top", "monitor", "serve"},
		Args:       noArguments,
		// This takes the place of papi.Init, which would register with AMD's profiler.
		PersistentPreRun: func(*cobra.Command, []string) {},
	}
	flags, format := command.Flags(), formatFlag(command, "csv", "jsonl")
	interval := flags.Duration("interval", time.Second, "the `TIME` between two samples")
	count := flags.Uint("count", 0, "end after `N` samples")
	listen := flags.String("listen", "",
		"serve /metrics on an `ADDRESS`: a port for this machine alone, or 0.0.0.0:PORT for the network")
	names := flags.String("names", "gopapi", "the `NAMES` of the metrics: gopapi, or dcgm for those of dcgm-exporter")
	command.RunE = func(*cobra.Command, []string) error {
		naming, isKnown := exporter.Namings[strings.ToLower(*names)]
		serves := flags.Changed("listen")
		switch {
		case *interval < watch.MinInterval:
			return fmt.Errorf("--interval %v: the shortest is %v", *interval, watch.MinInterval)
		case !isKnown:
			return fmt.Errorf("--names %q: give %s", *names, strings.Join(slices.Sorted(maps.Keys(exporter.Namings)), " or "))
		case !serves && flags.Changed("names"):
			return errors.New("--names goes with --listen")
		case serves && (flags.Changed("format") || flags.Changed("count")):
			return errors.New("--listen prints no samples, so it goes with neither --format nor --count")
		}
		runtime.GOMAXPROCS(min(runtime.GOMAXPROCS(0), watchProcessors))
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		if serves {
			return serveGPUs(ctx, out, *listen, naming, *interval)
		}
		return showGPUs(ctx, &watchOutput{out: out, format: format.name}, *interval, *count)
	}
	return command
}

// showGPUs writes so many samples, or for 0 until the context ends.
func showGPUs(ctx context.Context, to *watchOutput, interval time.Duration, count uint) error {
	watcher, err := watch.New(ctx, management.Vendors(), to.values())
	if err != nil {
		return err
	}
	watcher.Run(ctx, interval, func(sample watch.Sample) bool {
		err = to.write(sample)
		return err == nil && to.written != count
	})
	return err
}

// serveGPUs serves until the context ends. It takes no request before the first sample, which would have no series.
func serveGPUs(ctx context.Context, out *output, given string, naming exporter.Naming, interval time.Duration) error {
	address, err := exporter.Address(given)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("%w; give --listen another address", err)
	}
	defer func() { _ = listener.Close() }() // The server may have closed it.
	watcher, err := watch.New(ctx, management.Vendors(), naming.Values())
	if err != nil {
		return err
	}
	metrics := exporter.New(naming, interval)
	server := metrics.NewServer()
	defer func() { _ = server.Close() }()

	ctx, end := context.WithCancel(ctx)
	defer end()
	served := make(chan error, 1)
	startServer := sync.OnceFunc(func() {
		out.remark("serving http://%s/metrics", listener.Addr())
		go func() {
			served <- server.Serve(listener)
			end()
		}()
	})
	var logged []string
	watcher.Run(ctx, interval, func(sample watch.Sample) bool {
		metrics.Update(sample)
		startServer()
		// The log gets a problem when it begins, and not at each sample.
		problems := problemsOf(sample)
		for _, problem := range problems {
			if !slices.Contains(logged, problem) {
				out.remark("%s", problem)
			}
		}
		logged = problems
		return true
	})
	select {
	case err := <-served:
		return fmt.Errorf("the server has failed: %w", err)
	default:
		return nil
	}
}
