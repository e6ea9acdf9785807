# Needs only Go and make.
export CGO_ENABLED = 0

EXE := $(shell go env GOEXE)
DBNKIT := bin/dbnkit$(EXE)
KERNEL := bin/dbnkit-kernel$(EXE)
NOTEBOOKS := $(wildcard notebooks/*.ipynb)
REPORTS := $(NOTEBOOKS:notebooks/%.ipynb=reports/%.html)

.PHONY: all build test kernel notebooks generate bench clean always

# The command, the kernel, and an HTML report of every notebook.
all: build $(REPORTS)

build: $(DBNKIT) $(KERNEL)

# Go knows what is out of date.
$(DBNKIT): always
	go build -o $@ ./dbnkit/cmd/dbnkit

$(KERNEL): $(DBNKIT) always
	$(DBNKIT) kernel build -o $@

reports/%.html: notebooks/%.ipynb build
	$(DBNKIT) run $< -o $@

test:
	go test ./...

# Registers the kernel with Jupyter as "dbnkit".
kernel: build
	$(DBNKIT) kernel install

# Executes the committed notebooks in place.
notebooks: build
	for notebook in $(NOTEBOOKS); do $(DBNKIT) run $$notebook -o $$notebook || exit; done

generate:
	go generate ./...

bench:
	go run ./dbnkit/bench $(BENCHFLAGS)

clean:
	rm -rf bin dist reports
