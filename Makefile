# The benchmark rows to run, and extra flags for the benchmark: see docs/benchmark.md.
ROWS ?= docs
BENCHFLAGS ?=
FUZZTIME ?= 10s

.PHONY: build demo test race stress fuzz lint drift golden bench dist

build: ## bin/spidergen
	go build -trimpath -o bin/ ./cmd/spidergen

demo: build ## serve the demo shop, compile a spec, crawl, and show the items
	@rm -f bin/demo.url; bin/spidergen site --port 0 > bin/demo.url 2> /dev/null & site=$$!; \
	trap 'kill $$site; rm -f bin/demo.url' EXIT; trap 'exit 130' INT TERM; \
	until [ -s bin/demo.url ]; do kill -0 $$site || exit 1; sleep 0.1; done; \
	echo; cat specs/bookshop.yaml; echo; \
	bin/spidergen run specs/bookshop.yaml -a base=$$(cat bin/demo.url) -O bin/books.jsonl && \
	echo && head -n 5 bin/books.jsonl && echo "... all $$(grep -c . bin/books.jsonl) books are in bin/books.jsonl"

# -trimpath lets the crawlers that tests build share this run's build cache.
test: ## a test whose server program is not installed is skipped, unless CI=true
	go test -trimpath -timeout 30m ./...
	go -C bench test -trimpath .

# Two packages are left out. The fixture tests run crawlers that are built without the race detector, and
# `make stress` runs the stress tests with it.
race: ## the runtime's tests with the race detector
	go test -trimpath -race -timeout 30m $$(go list ./runtime/... | grep -v -e /testutil/fixtures -e /testutil/stress)

# The memory limits apply without the race detector, which multiplies memory use. One test: make stress RUN=Bombs
stress: ## the stress tests at full size, and again with the race detector (Linux)
	go test -trimpath -count 1 -timeout 2h -v -run '$(RUN)' ./runtime/internal/testutil/stress -full
	go test -trimpath -count 1 -timeout 2h -v -run '$(RUN)' -race ./runtime/internal/testutil/stress -full

fuzz: ## each fuzz test for FUZZTIME; a failing input is saved under its package's testdata/fuzz
	@grep -r -o --include '*_test.go' '^func Fuzz[A-Za-z0-9]*' cmd gen runtime spec | sed 's|/[^/]*:func | |' | while read -r package name; do \
		echo "$$package $$name"; go test -trimpath -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) ./$$package || exit 1; \
	done

lint: ## needs golangci-lint v2
	go vet ./...
	golangci-lint run
	cd bench && go vet ./... && golangci-lint run

drift: build ## fail if generated/ is out of date
	bin/spidergen build --check specs/

golden: build ## update the golden files and generated/
	go test ./golden -update
	bin/spidergen build specs/

bench: ## the rows in ROWS; BENCHFLAGS='-baseline PATH' adds another spidergen binary
	go -C bench run . -rows $(ROWS) $(BENCHFLAGS)

dist: ## a source archive of the last commit
	mkdir -p dist
	git archive --prefix=spidergen/ -o dist/spidergen.tar.gz HEAD
