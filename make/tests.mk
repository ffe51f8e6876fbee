# The tests, and a second copy of the host code under ASan and UBSan for them to run.

TESTS := $(BUILD)/tests
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all
checked = $(patsubst %,$(TESTS)/obj/%.o,$(1))
# What only a GPU could run, a partial build leaves to .ci/run.
for_gpu = $(if $(PARTIAL),,$(1))
CMOCKA_LIBS = $(call libs_of,cmocka)
TEST_INCLUDES = -I$(TESTS)/generated $(HARNESS_INCLUDES) $(BENCH_INCLUDES) -Itests $(call cflags_of,cmocka)

# The stand-in poses as GPUs that the real build may not have been made for.
define TEST_CONFIG
#define BUILD_TARGETS "7.5;9.0+PTX"
#define BUILD_TOOLKIT_FOLDERS "$(TOOLKIT_FOLDERS)"
#define BUILD_COMMIT "test"
#define BUILD_VERSION "$(VERSION)"
endef
$(call update,$(TESTS)/generated/build_config.h,$(TEST_CONFIG))

$(TESTS)/%: private CFLAGS += $(SANITIZE)
$(TESTS)/obj/%: private INCLUDES = $(TEST_INCLUDES)
# Under the sanitizers -O1 takes twice as long to compile as -Og, which only the code that does arithmetic wins back.
ARITHMETIC := bench/% sector/% harness/analysis/% harness/store/stored_rows.c tests/stand_in/% \
	harness/compare/judge.c tests/compare/test_gate_rates.c $(addprefix tests/bench/,test_checks.c test_cnn.c plain_decoder.c)
$(TESTS)/obj/%.c.o: %.c $(BUILD)/generated/host.flags
	$(call compile,$(SANITIZE) $(if $(filter $(ARITHMETIC),$<),-O1,-Og) -fPIC -DLT_WITHOUT_CUDA)
$(call checked,$(EMBEDDING)): $(PLOTS)

HOST_WORKLOADS := $(filter-out %_gpu.c,$(WORKLOADS))
HOST_LIBRARY := $(filter-out %_gpu.c %/without_cuda.c %/main.c,$(LIBRARY))
NO_CUDA := $(HOST_LIBRARY) harness/worker/without_cuda.c $(COMMON)
STAND_IN := $(filter-out %/range_gpu.c %/gpu_clock_gpu.c %/clock.c %/core_speed.c,$(HOST_LIBRARY) $(filter %_gpu.c,$(LIBRARY)) $(COMMON)) \
	$(addprefix tests/stand_in/,device.c harness_kernels.c host.c streams.c tracer.c)
SUPPORT := $(call sources_in,tests/support) $(filter-out harness/cli/%,$(COMMAND))

$(TESTS)/launchtax: $(call checked,$(COMMAND) $(COMMON))
	$(call link,$(COMMAND_LIBS))

$(TESTS)/launchtax-worker: $(call checked,$(HOST_WORKLOADS) harness/worker/main.c $(NO_CUDA))
	$(call link,$(JANSSON_LIBS) -ldl)

$(TESTS)/launchtax-sector: $(call checked,$(filter-out %/gpu_lane.c,$(SECTOR)) tests/stand_in/gpu_lane.c $(COMMON))
	$(call link,$(JANSSON_LIBS) -lpthread)

# The real encoder with less room in its buckets, so that they overflow.
$(BUILD)/obj/cramped/%.c.o: %.c $(BUILD)/generated/host.flags
	$(call compile,-DROOM=280)
$(BUILD)/obj/cramped/%.cu.o: %.cu $(BUILD)/generated/device.flags
	$(call compile_kernel,-DROOM=280)
CRAMPED := $(filter %/cpu_tables.c $(call for_gpu,%/split.cu),$(SECTOR) $(SECTOR_PLAN))
$(BUILD)/cramped-sector: $(call objects,$(addprefix cramped/,$(CRAMPED)) $(filter-out $(CRAMPED),$(SECTOR) $(SECTOR_PLAN))) \
		$(BUILD)/liblaunchtax.a
	$(call link,$(JANSSON_LIBS) $(CUDA_LIBS) -lpthread)

$(TESTS)/stand-in-worker: $(call checked,tests/stand_in/workloads.c harness/worker/main.c $(STAND_IN))
	$(call link,$(JANSSON_LIBS) -ldl -lstdc++ -Wl$(comma)--disable-new-dtags$(comma)-rpath$(comma)'$$ORIGIN')

# The real probes on a driver that batches launches. Of two functions with one name, the first is taken.
$(TESTS)/batching-worker: $(call checked,tests/stand_in/batching.c) \
		$(call objects,bench/lone.c bench/queue.c harness/worker/gpu_clock_gpu.c) $(call checked,harness/worker/main.c $(STAND_IN))
	$(call link,$(JANSSON_LIBS) -ldl -lstdc++ -z muldefs -Wl$(comma)--disable-new-dtags$(comma)-rpath$(comma)'$$ORIGIN')

$(TESTS)/libnvidia-ml.so.1: $(call checked,tests/stand_in/nvml.c)
	$(call link,-shared)

# Each tests/FOLDER/test_NAME.c is a program, test_NAME. Those named here call the worker's code on the stand-in for CUDA,
# which takes the toolkit's headers.
TEST_SOURCES := $(sort $(wildcard tests/*/test_*.c))
test_program = $(addprefix $(TESTS)/,$(basename $(notdir $(1))))
$(foreach source,$(TEST_SOURCES),$(eval $(call test_program,$(source)): $(call checked,$(source))))
STAND_IN_TESTS := $(addprefix $(TESTS)/test_,any_kernel baseline checks cublas limits random_inputs strategies)
CUDA_TESTS := $(STAND_IN_TESTS) $(TESTS)/test_llm_kernels
PLAIN_TESTS := $(filter-out $(CUDA_TESTS),$(call test_program,$(TEST_SOURCES)))

# One library spares each of these a link of 300 objects. It takes no RPATH to find, which would bring in the stand-ins.
# The programs bring the libraries that it needs, since a static one cannot be part of it.
$(TESTS)/libunder-test.so: $(call checked,$(SUPPORT) $(HOST_WORKLOADS) $(NO_CUDA))
	$(call link,-shared -Wl$(comma)-Bsymbolic-functions$(comma)-soname$(comma)'$$ORIGIN/$(@F)')

$(PLAIN_TESTS) $(TESTS)/test_llm_kernels: $(TESTS)/libunder-test.so
	$(call link,$(CMOCKA_LIBS) $(COMMAND_LIBS) -ldl)

$(TESTS)/test_cublas: $(call checked,bench/cublas_calls_gpu.c bench/matmul/library_gpu.c)
$(STAND_IN_TESTS): $(call checked,$(SUPPORT) $(HOST_WORKLOADS) $(STAND_IN))
	$(call link,$(CMOCKA_LIBS) $(COMMAND_LIBS) -ldl -lstdc++)

.PHONY: test-programs run-tests
test-programs: $(TESTS)/launchtax $(TESTS)/launchtax-sector $(TESTS)/launchtax-worker $(PLAIN_TESTS) $(BUILD)/generate-launches $(BUILD)/cramped-sector \
	$(if $(HAS_CUPTI),$(OVERHEAD) $(BUILD)/planted-worker) \
	$(if $(NVCC),$(TESTS)/stand-in-worker $(TESTS)/batching-worker $(TESTS)/libnvidia-ml.so.1 $(CUDA_TESTS))

# The programs with the longest tests start first, so that none of those is left to run alone at the end.
SLOW_TESTS := $(filter $(addprefix %/test_,cnn encoder fleet fleet_rule own_workload page profile_scale sector slurm),$(PLAIN_TESTS))
run-tests:
	$(Q)tests/run-all $(filter %$(ONLY),$(SLOW_TESTS) $(filter-out $(SLOW_TESTS),$(PLAIN_TESTS) $(CUDA_TESTS)))

lint:
	$(Q)scripts/lint $(HOST_FLAGS) $(TEST_INCLUDES)
