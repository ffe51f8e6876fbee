# For `launchtax profile`: its stand-ins, the programs that its prediction is held against, and the fuzzers.

# The stand-in for CUPTI has a folder to itself, so that nothing else takes it for the driver.
$(TESTS)/activity/libcuda.so.1: $(call checked,tests/stand_in/activity.c tests/stand_in/graphs.c)
	$(call link,-shared -Wl$(comma)-soname$(comma)libcuda.so.1 -lpthread)

SCRIPTED := $(wildcard tests/stand_in/scripted_*.c) tests/profile/pacing.c
$(TESTS)/scripted-program: $(call checked,$(SCRIPTED) $(COMMON)) $(TESTS)/activity/libcuda.so.1
	$(call link,$(JANSSON_LIBS) -ldl -lm -Wl$(comma)--disable-new-dtags$(comma)-rpath$(comma)'$$ORIGIN/activity')

$(TESTS)/liblaunchtax-collector.so: $(call checked,$(COLLECTOR))
	$(call link,-shared -ldl -lpthread)

# The same for a Python program to load, which a library under the sanitizers cannot be. It does not take the driver's
# name, since PyTorch may have loaded the real one.
$(BUILD)/obj/for-python/%.c.o: %.c $(BUILD)/generated/host.flags
	$(call compile,-fPIC -Itests)

FOR_PYTHON := tests/stand_in/activity.c tests/stand_in/graphs.c $(SCRIPTED) $(filter-out %/json.c,$(COMMON))
$(BUILD)/for-python/scripted.so: $(call objects,$(addprefix for-python/,$(FOR_PYTHON) tests/stand_in/old_process.c \
		harness/trace/collector/loaded_objects.c))
	$(call link,-shared -Wl$(comma)-Bsymbolic -ldl -lm -lpthread)

# And as a program, for scripts that would take too long under the sanitizers.
$(BUILD)/scripted-program: $(call objects,$(addprefix for-python/,$(FOR_PYTHON)))
	$(call link,-rdynamic -ldl -lm -lpthread)

$(BUILD)/jaxlib/xla_cuda_plugin.so: $(call objects,for-python/tests/stand_in/jax_plugin.c)
	$(call link,-shared)

test-programs: $(if $(HAS_CUPTI),$(BUILD)/scripted-program $(BUILD)/jaxlib/xla_cuda_plugin.so)
test-programs: $(if $(HAS_CUPTI),$(BUILD)/for-python/scripted.so $(TESTS)/scripted-program $(TESTS)/liblaunchtax-collector.so)

$(BUILD)/prediction-programs: $(call objects,tools/prediction/programs.cu)
	$(call link,$(CUDA_LIBS))

$(addprefix $(BUILD)/prediction-,one two three four five six): $(BUILD)/prediction-%: $(call objects,tools/prediction/%.cu)
	$(call link,$(CUDA_LIBS))

PREDICTED := $(addprefix $(BUILD)/prediction-,programs one two three four five six)

$(BUILD)/awkward-steps: $(call objects,tests/outside/awkward_steps.cu)
	$(call link,$(CUDA_LIBS))

$(BUILD)/graph-steps: $(call objects,tests/outside/graph_steps.cu)
	$(call link,$(CUDA_LIBS) -lpthread)

test-programs: $(BUILD)/generate-trace $(if $(HAS_CUPTI),$(call for_gpu,$(PREDICTED) $(BUILD)/awkward-steps $(BUILD)/graph-steps))

.PHONY: prediction hazard-programs hazards graph-programs graphs advice-programs advice fuzz
prediction: all $(if $(HAS_CUPTI),$(PREDICTED))
	$(if $(HAS_CUPTI),,$(error this needs a CUDA toolkit with CUPTI))
	$(Q)tools/prediction/validate $(BUILD) $(ARGS)

# These are built as their users would build them, with none of the project's flags.
$(BUILD)/hazards/%: tools/hazards/%.cu
	$(call say,NVCC,$<)
	@mkdir -p $(@D)
	$(Q)"$(NVCC)" -O2 -o $@ $<

hazard-programs: $(patsubst tools/%.cu,$(BUILD)/%,$(wildcard tools/hazards/*/*.cu))

hazards: all $(if $(HAS_CUPTI),hazard-programs)
	$(if $(HAS_CUPTI),,$(error this needs a CUDA toolkit with CUPTI))
	$(Q)tools/hazards/validate $(BUILD) $(ARGS)

# A native program's places are functions, so these keep theirs: an inlined one would move between a program's two runs.
$(BUILD)/graphs/%: tools/graphs/%.cu
	$(call say,NVCC,$<)
	@mkdir -p $(@D)
	$(Q)"$(NVCC)" -O2 -std=c++17 -arch=sm_90 -Xcompiler -fno-inline,-fno-optimize-sibling-calls -o $@ $<

graph-programs: $(patsubst tools/%.cu,$(BUILD)/%,$(wildcard tools/graphs/*/*.cu))

graphs: all $(if $(HAS_CUPTI),graph-programs)
	$(if $(HAS_CUPTI),,$(error this needs a CUDA toolkit with CUPTI))
	$(Q)tools/graphs/validate $(BUILD) $(ARGS)

$(BUILD)/advice/%: examples/advice/%.cu examples/advice/stopwatch.cuh
	$(call say,NVCC,$<)
	@mkdir -p $(@D)
	$(Q)"$(NVCC)" -O2 -std=c++17 -o $@ $<

advice-programs: $(patsubst examples/%.cu,$(BUILD)/%,$(wildcard examples/advice/*/*.cu))

advice: all $(if $(HAS_CUPTI),advice-programs)
	$(if $(HAS_CUPTI),,$(error this needs a CUDA toolkit with CUPTI))
	$(Q)examples/advice/prove $(BUILD) $(ARGS)

# libFuzzer comes with clang, so the fuzzer has its own copy of the objects.
FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 300
$(FUZZ)/%: private CC = clang
$(FUZZ)/%: private CFLAGS += -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
$(FUZZ)/obj/%: private INCLUDES = $(TEST_INCLUDES)
$(FUZZ)/obj/%.c.o: %.c $(BUILD)/generated/host.flags
	$(call compile,-fsanitize=fuzzer-no-link$(comma)address$(comma)undefined -fno-sanitize-recover=all -O1 -w)
-include $(shell find $(FUZZ)/obj -name '*.d' 2>/dev/null)

$(FUZZ)/fuzzer: $(patsubst %,$(FUZZ)/obj/%.o,$(call sources_in,tests/fuzz) $(filter-out harness/cli/%,$(COMMAND)) $(COMMON))
	$(call link,$(COMMAND_LIBS) $(addprefix -Wl$(comma)--wrap=stream_,open add close))

$(TESTS)/test_fuzz: $(call checked,tests/fuzz/readers.c)

fuzz: $(FUZZ)/fuzzer test-programs
	$(Q)tests/fuzz/run $(BUILD) $(FUZZ_SECONDS)
