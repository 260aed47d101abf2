PREFIX       ?= /usr/local
VERSION      ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
LINT_VERSION := 2.15.0

# Without cgo the binary is static, and go-mysql-server then compiles only with this tag.
export CGO_ENABLED := 0
TAGS := gms_pure_go

# zsh and sh pass the ~ in PREFIX=~/.local as it is.
home = $(patsubst ~/%,$(HOME)/%,$(1))

# Tests mostly wait on servers, so more of them run at once than there are cores.
GOTEST = MILLRACE_TEST_BINARY="$(CURDIR)/bin/millrace" go test -count=1 -parallel 4 $(TESTFLAGS)

.PHONY: bench docs build demo test test-all test-faults test-bounds test-servers lint install dist clean

build:
	go build -tags $(TAGS) -ldflags "-X main.version=$(VERSION)" -o bin/millrace ./cmd/millrace

demo: build
	@bin/millrace demo

test: test-servers build
	$(GOTEST) -tags $(TAGS) ./...

# The same tests at larger sizes, those that have to outlast a real timeout, and those of clients in Java and Python.
test-all: build
	@scripts/install-test-servers --all
	@scripts/install-test-clients
	@scripts/install-test-kafka
	$(GOTEST) -tags $(TAGS),slow -timeout 60m ./...

# SEED gives the faults another order.
test-faults: test-servers build
	$(GOTEST) -tags $(TAGS),slow -timeout 90m -v ./tests/faults -faults 1000 -seed $(or $(SEED),1)

# Each bound at a tenth of its size, and in full. It needs 40 GB of disk.
test-bounds: test-servers build
	$(GOTEST) -tags $(TAGS),slow -timeout 120m -v ./tests/bounds -percent 10,100

# As in: make bench BENCH=Stream/inserts BENCHFLAGS='-rounds 3 -scale 0.1'. BENCH=. adds change tables and derived columns.
BENCH ?= Stream|Latency|Growth|Idle|Copy|MariaDB|Verify|Kafka
bench: build
	@scripts/install-test-servers --bench
	@scripts/install-test-kafka
	$(GOTEST) -tags $(TAGS) -run '^$$' -bench '$(BENCH)' -timeout 120m ./tests/bench $(BENCHFLAGS)

docs:
	go test -tags $(TAGS) ./procs -run ReferencePage -args -rewrite

test-servers:
	@scripts/install-test-servers

lint:
	go vet -tags $(TAGS) ./...
	@bin/golangci-lint version --short 2>/dev/null | grep -qxF $(LINT_VERSION) || \
		GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)
	bin/golangci-lint run --allow-serial-runners ./...

BINDIR = $(call home,$(DESTDIR))$(call home,$(PREFIX)/bin)
install: build
	install -d "$(BINDIR)"
	install -m 755 bin/millrace "$(BINDIR)/millrace"
	scripts/link-commands "$(BINDIR)"

DIST      ?= dist
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
dist:
	@scripts/dist "$(call home,$(DIST))" "$(VERSION)" $(PLATFORMS)

clean:
	rm -rf bin dist
