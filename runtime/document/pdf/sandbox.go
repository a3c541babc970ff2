package pdf

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/spidergen/spidergen/runtime/document"
)

const (
	maxMemoryBytes = 1 << 30
	wasmPageBytes  = 64 << 10
)

// loadPool compiles PDFium to machine code, or loads that from the user's cache directory.
var loadPool = sync.OnceValues(func() (pdfium.Pool, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemoryBytes / wasmPageBytes).
		WithCloseOnContextDone(true)
	if cache, err := openCompilationCache(); err == nil { // A container may have no writable directory.
		config = config.WithCompilationCache(cache)
	}
	return webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0)),
		MaxTotal:      runtime.GOMAXPROCS(0),
		MaxIdle:       1,
		RuntimeConfig: config,
		FSConfig:      wazero.NewFSConfig(), // The default mounts the host's root directory.
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
})

func openCompilationCache() (wazero.CompilationCache, error) {
	directory, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	directory = filepath.Join(directory, "spidergen-pdfium")
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return nil, err
	}
	// wazero fails the compilation if it cannot write to an existing directory.
	probe, err := os.MkdirTemp(directory, "probe")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(probe)
	return wazero.NewCompilationCacheWithDir(directory)
}

// runSandboxed calls read with a new instance of PDFium, which it terminates at the timeout or when ctx is canceled.
func runSandboxed(ctx context.Context, read func(pdfium.Pdfium) error) error {
	pool, err := loadPool()
	if err != nil {
		return fmt.Errorf("cannot start PDFium: %w", err)
	}
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return fmt.Errorf("cannot start PDFium: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, document.Timeout, document.ErrTimeout)
	defer cancel()
	stopKill := context.AfterFunc(ctx, func() { _ = instance.Kill() })
	err = read(instance)
	if !stopKill() {
		return context.Cause(ctx)
	}
	_ = instance.Kill() // Discarding the instance frees all that it has loaded.
	return err
}
