GOLANGCI_LINT_VERSION := v2.16.0
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64
RELEASE := -X main.release=$(shell git describe --tags --always --dirty 2>/dev/null)
export CGO_ENABLED := 0

.PHONY: picture help build test lint tools bench docs accuracy record dist

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## build bin/flinksim
	go build -ldflags '$(RELEASE)' -o bin/ ./cmd/flinksim

test: ## run every test
	go test ./...

lint: ## run go vet and golangci-lint
	go vet ./...
	golangci-lint run ./...

tools: ## install golangci-lint
	go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

bench: ## run the Go benchmarks
	go test -run '^$$' -bench . -benchmem ./...

docs: ## write the manual's generated tables again
	go test ./scenarios -run TestManual -update

accuracy: ## score against the recordings of real Flink, and write docs/accuracy.md's figures again
	go run ./internal/lab/cmd/accuracy update
	go test ./internal/live/importer -run TestPredicts -update

record: ## run SCENARIO=FILE on the real Flink in FLINK_HOME=FOLDER, and save the recording beside it
	go run ./internal/lab/cmd/record -flink "$(FLINK_HOME)" $(RECORD_FLAGS) "$(SCENARIO)"

picture: ## draw docs/img/timeline.png again
	go run ./cmd/flinksim run nightly-maintenance --variant exponential-delay --out bin/picture >/dev/null
	cp bin/picture/timeline.png docs/img/

dist: $(addprefix dist-,$(PLATFORMS)) ## build archives for Linux, macOS and Windows in dist/

dist-%:
	rm -rf dist/flinksim-$* dist/flinksim-$*.*
	GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) go build -trimpath -ldflags '-s -w $(RELEASE)' -o dist/flinksim-$*/ ./cmd/flinksim
	cp -R $(wildcard README* LICENSE* NOTICE*) docs dist/flinksim-$*/
	cd dist && $(if $(findstring windows,$*),zip -qr flinksim-$*.zip,tar -czf flinksim-$*.tar.gz) flinksim-$*
	rm -r dist/flinksim-$*
