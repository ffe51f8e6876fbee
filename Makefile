# make             builds build/launchtax, and installs nothing
# make bench       installs what is missing, builds, measures, and draws the charts (bench-full: the wide sweeps)
# make test        installs what is missing, builds, and runs the tests
# make gate        builds the git ref BASE aside, and judges this tree against it
# make install     installs what is missing, builds, and copies launchtax to PREFIX (uninstall removes it)
# make dist        the same, into an archive that runs wherever it is unpacked
# make wheel       the same, into a wheel for pip, with code for every GPU from Volta to Blackwell
# make overhead    measures what the harness and the collector add to bare baselines
# make scale       times export and compare on files of 1 and 10 million launches, and profile --from on 1 GB
# make prediction  holds what `launchtax profile` predicts against real graphs
# make advice      follows each remedy of `launchtax profile` on a program, and checks what comes of it
# make hazards     holds the hazards that `launchtax profile` finds against programs with planted ones
# make graphs      holds what `launchtax profile` sees inside graphs against their true times, and their eager twins
# make fleet-rates measures the false alarms and the power of the rule for a fleet's outliers
# make fuzz        fuzzes the readers of spools, result files, benchmarks' JSON and other tracers' files
# make lint        runs the linters
#
# docs/getting-started.md lists the variables: CUDA_ARCH_LIST, CUDA_HOME, NO_INSTALL, ARGS, V and others.

BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
VERSION := 1.2.0
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-print-directory
comma := ,
Q := $(if $(V),,@)
say = @printf '  %-6s %s\n' $(1) $(2)

# These run set-up first and then start make afresh, so that it finds what was installed.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
export NO_INSTALL CUDA_HOME NVCC CUDA_ARCH_LIST TORCH_CUDA_ARCH_LIST

.PHONY: all bench bench-full test gate install uninstall dist wheel overhead scale lint clean

# Not empty if there is no GPU, no targets are named, and no goal but these needs the kernels.
VISIBLE := $(if $(filter command,$(origin CUDA_VISIBLE_DEVICES)),CUDA_VISIBLE_DEVICES='$(CUDA_VISIBLE_DEVICES)')
HAS_NO_GPU = $(shell $(VISIBLE) scripts/has-gpu || echo yes)
without_gpu_for = $(if $(CUDA_ARCH_LIST)$(filter-out $(1) clean,$(or $(MAKECMDGOALS),all)),,$(HAS_NO_GPU))

# With no GPU, `make bench` compiles no kernel. That build has a folder of its own, so that it is never mistaken for the
# whole one. $(BUILD)/launchtax leads there until that is made.
CPU_ONLY := $(if $(call without_gpu_for,bench bench-full),NVCC=none)
BENCH_BUILD := $(BUILD)$(if $(CPU_ONLY),/cpu)
bench bench-full:
	$(if $(CPU_ONLY),@echo 'There is no GPU to use$(comma) so only the host code is built. `make` builds the kernels too.')
	$(Q)$(CPU_ONLY) scripts/setup bench
	$(Q)$(MAKE) $(JOBS) all BUILD=$(BENCH_BUILD) $(CPU_ONLY)
	$(if $(CPU_ONLY),$(Q)test -e $(BUILD)/launchtax || ln -sf cpu/launchtax $(BUILD)/launchtax)
	$(Q)$(BENCH_BUILD)/launchtax run $(if $(filter bench-full,$@),--full) --charts --reference results/reference/run.h5 $(ARGS)
	$(if $(CPU_ONLY)$(filter bench-full,$@),,@echo 'For a launch from PyTorch$(comma) Triton$(comma) JAX and other Python front ends: $(BUILD)/launchtax run front-end --charts')

# With no GPU, `make test` compiles the kernels for one target, unless a whole build is there already. A file marks that
# build as partial until `all` is next made in the ordinary way.
IS_WHOLE = test -e $(BUILD)/install/liblaunchtax.a -a ! -e $(BUILD)/one-target
ONE_TARGET = $(if $(call without_gpu_for,test),$(shell $(IS_WHOLE) || echo CUDA_ARCH_LIST=9.0 PARTIAL=1))
test:
	$(Q)scripts/setup test
	$(if $(ONE_TARGET),$(Q)mkdir -p $(BUILD) && touch $(BUILD)/one-target)
	$(Q)$(MAKE) $(JOBS) all test-programs $(ONE_TARGET)
	$(Q)$(MAKE) run-tests $(ONE_TARGET)

gate: export BASE := $(BASE)
gate: export CASES := $(CASES)
gate:
	$(if $(BASE),,$(error name the git ref to compare with, as in `make gate BASE=origin/main`))
	$(Q)scripts/setup bench
	$(Q)$(MAKE) $(JOBS) all
	$(Q)scripts/gate $(BUILD) $(if $(PAIRS),--pairs $(PAIRS)) $(if $(MARGIN),--margin $(MARGIN)) $(ARGS)

# Under sudo, building in the checkout would lose its owner's variables and leave root's files there. So their build is
# taken as it is, and one that is not whole is made anew in a temporary folder.
OTHERS_BUILD = $(shell test -e $(BUILD) -a ! -O $(BUILD) && { $(IS_WHOLE) && echo whole || echo part; })
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)
install: $(filter all,$(MAKECMDGOALS))
	$(Q)$(if $(filter whole,$(OTHERS_BUILD)),echo "Taking $(BUILD)/ as its owner built it",scripts/setup bench)
	$(Q)$(if $(OTHERS_BUILD),,$(MAKE) $(JOBS) packaged)
	$(Q)$(if $(filter part,$(OTHERS_BUILD)),aside=$$(mktemp -d) && trap 'rm -rf "$$aside"' EXIT && $(MAKE) install BUILD="$$aside")
	$(Q)$(if $(filter part,$(OTHERS_BUILD)),,scripts/install/place install $(BUILD))

# These two are for other machines, and so are built apart, among the compilers of scripts/portable. Where those cannot
# be had, the archive holds this machine's build. PORTABLE=0 asks for that, and PORTABLE=1 forbids it.
dist: $(filter all install,$(MAKECMDGOALS))
	$(Q)if $(if $(filter 0,$(PORTABLE)),false,$(if $(PORTABLE),true,scripts/portable true)); then \
		scripts/portable $(MAKE) $(JOBS) archive BUILD=$(BUILD)/portable ARCHIVE_FOLDER=$(BUILD); \
	else \
		$(if $(PORTABLE),,echo "The archive will hold this machine's own build.";) \
		scripts/setup bench && $(MAKE) $(JOBS) archive ARCHIVE_FOLDER=$(BUILD); \
	fi

wheel: export CUDA_ARCH_LIST := $(or $(CUDA_ARCH_LIST),7.0 7.5 8.0 8.6 8.9 9.0a 10.0 12.0+PTX)
wheel: $(filter all install dist,$(MAKECMDGOALS))
	$(Q)scripts/portable --cuda12 scripts/install/wheel $(BUILD)

uninstall:
	$(Q)scripts/install/place uninstall

clean:
	$(Q)rm -rf $(BUILD)

ifneq ($(filter-out bench bench-full test gate install uninstall dist wheel clean,$(or $(MAKECMDGOALS),all)),)
include make/toolchain.mk
include make/programs.mk
include make/tests.mk
include $(sort $(filter-out make/toolchain.mk make/programs.mk make/tests.mk,$(wildcard make/*.mk)))
-include $(shell find $(BUILD)/obj $(BUILD)/*/obj -name '*.d' 2>/dev/null)
endif
