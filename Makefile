# Needs Rust, a C++ compiler, make and pip. Set LIBTORCH or ORT_DYLIB_PATH to use libraries of your own.

TORCH_VERSION := 2.11.0
ORT_VERSION := 1.32.0
NATIVE := .native
PIP ?= python3 -m pip

# Only the wheels' native libraries are used, so the Python that they were built for does not matter.
FETCH = $(PIP) install --quiet --no-deps --no-compile --upgrade --only-binary=:all: --python-version 3.12 --target $(NATIVE)

TORCH_WHEELS := torch==$(TORCH_VERSION)
ifeq ($(shell uname -s),Linux)
# libtorch_cpu.so does not load without these two, even with no GPU.
TORCH_WHEELS += nvidia-cuda-runtime==13.0.96 nvidia-cuda-cupti==13.0.85
endif

TORCH_STAMP := $(NATIVE)/torch-$(TORCH_VERSION).fetched
ORT_STAMP := $(NATIVE)/onnxruntime-$(ORT_VERSION).fetched

.PHONY: build demo test lint dist native

build: native
	cargo build --release --locked

demo: build
	target/release/houdini demo --out target/demo

test: native
	cargo test --release --locked

lint: native
	cargo fmt --all --check
	cargo clippy --release --locked --all-targets -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --release --locked --no-deps --lib

dist: build
	scripts/dist.sh "$(or $(LIBTORCH),$(NATIVE)/torch)" "$(or $(ORT_DYLIB_PATH),$(NATIVE)/libonnxruntime)"

native: $(if $(LIBTORCH),,$(TORCH_STAMP)) $(if $(ORT_DYLIB_PATH),,$(ORT_STAMP))

$(TORCH_STAMP):
	@echo "Fetching libtorch $(TORCH_VERSION) (about 550 MB) into $(NATIVE), from PyTorch's wheel, with pip."
	$(FETCH) $(TORCH_WHEELS)
	@touch $@

$(ORT_STAMP):
	@echo "Fetching ONNX Runtime $(ORT_VERSION) into $(NATIVE), from its wheel, with pip."
	$(FETCH) onnxruntime==$(ORT_VERSION)
	@cd $(NATIVE) && ln -sf onnxruntime/capi/libonnxruntime.*$(ORT_VERSION)* libonnxruntime
	@touch $@
