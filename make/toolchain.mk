# Finds the libraries and the CUDA toolkit, and sets the flags.

# Where scripts/setup puts what it takes from conda-forge. It is a link if the checkout's path has a space.
# scripts/portable brings another.
TOOLCHAIN := $(or $(PORTABLE_TOOLCHAIN),$(realpath .toolchain))
PKG_CONFIG ?= pkg-config
ifneq ($(TOOLCHAIN),)
export PATH := $(PATH):$(TOOLCHAIN)/bin
PKG_CONFIG := PATH="$(PATH)" PKG_CONFIG_PATH="$(PKG_CONFIG_PATH):$(TOOLCHAIN)/lib/pkgconfig:$(TOOLCHAIN)/share/pkgconfig" \
	$(PKG_CONFIG)
endif
# Libraries that are installed with the programs lie beside them, in bundled/.
override LDFLAGS += -Wl,-rpath,'$$ORIGIN/bundled/lib' $(if $(TOOLCHAIN),-Xlinker -rpath=$(TOOLCHAIN)/lib)

LACKING := $(shell for library in 'hdf5 1.10.7' 'jansson 2.13' 'yajl 2.1' 'sqlite3 3.31' 'zlib 1.2.11'; do \
	set -- $$library; $(PKG_CONFIG) --atleast-version=$$2 $$1 2>/dev/null || echo "$$library,"; done)
ifneq ($(LACKING),)
$(error pkg-config does not find $(LACKING) or later. `make bench` installs what is missing, and so does scripts/setup)
endif
quoted = '$(subst ','\'',$(1))'
cflags_of = $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null))
libs_of = $(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null)
HDF5_LIBS := $(call libs_of,hdf5)
JANSSON_LIBS := $(call libs_of,jansson)
# For every program that links the command's code. The last has __cxa_demangle, and named so needs no C++ compiler.
COMMAND_LIBS := $(HDF5_LIBS) $(JANSSON_LIBS) $(call libs_of,yajl sqlite3 zlib) -lpthread -ldl -l:libstdc++.so.6

override NVCC := $(shell CUDA_HOME="$(CUDA_HOME)" NVCC="$(NVCC)" scripts/find-nvcc || echo error)
ifeq ($(NVCC),error)
$(error no usable CUDA toolkit)
else ifeq ($(NVCC),)
CUDA_CFLAGS := -DLT_WITHOUT_CUDA
TARGETS := none
else
# nvcc may be a link or a wrapper, so it is asked where its toolkit is.
CUDA_ROOT := $(abspath $(shell "$(NVCC)" --dryrun -x cu -c /dev/null 2>&1 | sed -n 's/^.. TOP=//p'))
CUDA_FOLDERS := $(wildcard $(CUDA_ROOT)/targets/$(shell uname -m | sed s/aarch64/sbsa/)-linux) $(CUDA_ROOT) \
	$(wildcard $(CUDA_ROOT)/extras/CUPTI)
CUDA_CFLAGS := $(addprefix -isystem ,$(wildcard $(addsuffix /include,$(CUDA_FOLDERS))))
CUDA_LIBRARY_FOLDERS := $(wildcard $(addsuffix /lib64,$(CUDA_FOLDERS)) $(addsuffix /lib,$(CUDA_FOLDERS)))
CUDA_LDFLAGS := $(foreach folder,$(CUDA_LIBRARY_FOLDERS),-L$(folder) -Wl,-rpath,$(folder))
# Where the command looks for CUPTI and cuBLAS first. The portable toolkit will not be where the programs run.
TOOLKIT_FOLDERS := $(filter-out $(addsuffix /%,$(PORTABLE_TOOLCHAIN)),$(CUDA_LIBRARY_FOLDERS))
CUDA_LIBS := $(CUDA_LDFLAGS) -lcudart_static -lstdc++ -lrt -lpthread -ldl
HAS_CUPTI := $(shell $(CC) $(CUDA_CFLAGS) -E -include cupti.h -x c /dev/null >/dev/null 2>&1 && echo yes)
TARGETS := $(shell CUDA_ARCH_LIST=$(call quoted,$(CUDA_ARCH_LIST)) \
	TORCH_CUDA_ARCH_LIST=$(call quoted,$(TORCH_CUDA_ARCH_LIST)) scripts/cuda-arch "$(NVCC)")
ifeq ($(TARGETS),)
$(error no GPU targets to build for)
endif
# Line tables would be most of a package.
NVCC_FLAGS := -std=c++17 -O3 $(if $(PORTABLE_TOOLCHAIN),,-lineinfo) --threads 2 -Wno-deprecated-gpu-targets \
	-Iharness/include -Ikernels $(shell scripts/cuda-arch --flags '$(TARGETS)') $(if $(WERROR),--Werror all-warnings) $(NVCCFLAGS)
endif

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wundef -Wvla -Wno-missing-field-initializers $(if $(WERROR),-Werror)
HOST_FLAGS := -std=c11 -D_GNU_SOURCE $(WARNINGS) -Iharness/include $(CUDA_CFLAGS) $(CPPFLAGS) $(CFLAGS)
HARNESS_INCLUDES := -Iharness -I$(BUILD)/generated $(call cflags_of,hdf5 jansson yajl sqlite3 zlib)
BENCH_INCLUDES := -Ibench -Ikernels

# Rewrites a generated file only when its text changes, so that just what depends on it is rebuilt.
update = $(shell mkdir -p $(dir $(1)))$(file >$(1).new,$(2))$(shell cmp -s $(1).new $(1) && rm $(1).new || \
	mv $(1).new $(1))
COMMIT ?= $(shell test -e .git && git describe --always --dirty --abbrev=12 --exclude='*' 2>/dev/null || echo unknown)
define BUILD_CONFIG
#define BUILD_TARGETS "$(TARGETS)"
#define BUILD_TOOLKIT_FOLDERS "$(TOOLKIT_FOLDERS)"
#define BUILD_COMMIT "$(COMMIT)"
#define BUILD_VERSION "$(VERSION)"
endef
$(call update,$(BUILD)/generated/build_config.h,$(BUILD_CONFIG))
$(call update,$(BUILD)/generated/host.flags,$(CC) $(HOST_FLAGS) $(HARNESS_INCLUDES) $(COMMAND_LIBS))

# Written only for a goal that needs kernels, so that `make lint` between two runs of `make test` costs no rebuild.
ifneq ($(strip $(file <$(BUILD)/generated/device.flags)),$(strip $(NVCC) $(NVCC_FLAGS)))
.PHONY: $(BUILD)/generated/device.flags
endif
$(BUILD)/generated/device.flags:
	@printf '%s\n' $(call quoted,$(NVCC) $(NVCC_FLAGS)) >$@
