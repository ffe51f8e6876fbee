# The command, the worker and the collector. Files named *_gpu.c need the CUDA toolkit.

objects = $(patsubst %,$(BUILD)/obj/%.o,$(1))
sources_in = $(sort $(wildcard $(addsuffix /*.c,$(1))))
buildable = $(if $(NVCC),$(filter-out %/without_cuda.c,$(1)),$(filter-out %_gpu.c,$(1)))

COMMON := $(call sources_in,harness/common)
COMMAND := $(call sources_in,$(addprefix harness/,cli run store analysis render report report/topics compare export profile profile/* profile/*/* fleet)) \
	$(call sources_in,harness/trace)
LIBRARY := $(call buildable,$(call sources_in,harness/worker)) harness/trace/spool_writer.c
WORKLOADS := $(call buildable,$(call sources_in,bench bench/*))
KERNELS := $(if $(NVCC),$(filter-out kernels/cold/%,$(sort $(wildcard kernels/*.cu kernels/*/*.cu))))
COLLECTOR := $(call sources_in,harness/trace/collector) harness/trace/calls.c harness/trace/spool_writer.c
CPU_ENCODER := $(sort $(wildcard $(addprefix bench/encoder/,cpu_*.c path_*.c extension.c hash.c)))
SECTOR := $(call sources_in,sector) bench/parallel.c $(CPU_ENCODER)
SECTOR_PLAN := $(if $(NVCC),$(filter kernels/encoder/%,$(KERNELS)) $(addprefix bench/encoder/,plan_gpu.c test_records.c known_records.c))
PLOTS := $(sort $(wildcard plots/*))

# These find each other in one folder.
PROGRAMS := launchtax launchtax-sector launchtax-worker $(if $(HAS_CUPTI),liblaunchtax-collector.so) \
	$(if $(NVCC),liblaunchtax-ranges.so launchtax-cold-native launchtax-cold-ptx)

all: $(addprefix $(BUILD)/,$(PROGRAMS))
	@$(if $(PARTIAL),:,rm -f $(BUILD)/one-target)

define link
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(1) -lm
endef

define compile
	$(call say,CC,$<)
	@mkdir -p $(@D)
	$(Q)$(CC) $(HOST_FLAGS) $(INCLUDES) $(1) -MMD -MP -c -o $@ $<
endef

define compile_kernel
	$(call say,NVCC,$<)
	@mkdir -p $(@D)
	$(Q)"$(NVCC)" $(NVCC_FLAGS) $(1) -Xcompiler -fPIC -MMD -MP -MF $(@:.o=.d) -c -o $@ $<
endef

# A link that `make bench` left is replaced, whatever its age.
.PHONY: $(shell test -L $(BUILD)/launchtax && echo $(BUILD)/launchtax)
$(BUILD)/launchtax: $(call objects,$(COMMAND) $(COMMON))
	@rm -f $@
	$(call link,$(COMMAND_LIBS))

$(BUILD)/launchtax-sector: $(call objects,$(SECTOR) $(SECTOR_PLAN)) $(BUILD)/liblaunchtax.a
	$(call link,$(JANSSON_LIBS) $(CUDA_LIBS) -ldl -lpthread)

$(BUILD)/liblaunchtax.a: $(call objects,$(LIBRARY) $(COMMON) $(filter kernels/harness/%,$(KERNELS)))
	$(call say,AR,$@)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/launchtax-worker: $(call objects,$(KERNELS) $(WORKLOADS)) $(BUILD)/liblaunchtax.a
	$(call link,$(JANSSON_LIBS) $(CUDA_LIBS) -ldl -lpthread)

# It loads CUPTI itself. Where the command names none, it looks in the folders that these flags name.
$(BUILD)/liblaunchtax-collector.so: $(call objects,$(COLLECTOR))
	$(call link,-shared -z nodelete $(CUDA_LDFLAGS) -ldl -lpthread)

INCLUDES = $(if $(filter bench/%,$<),$(BENCH_INCLUDES),$(HARNESS_INCLUDES))
$(BUILD)/obj/bench/%: HOST_FLAGS += -O3
$(BUILD)/obj/sector/%: HOST_FLAGS += -O3 $(BENCH_INCLUDES)
$(BUILD)/obj/harness/worker/%: HOST_FLAGS += -Ikernels
$(BUILD)/obj/harness/trace/%: HOST_FLAGS += -fPIC -fvisibility=hidden

$(BUILD)/obj/%.c.o: %.c $(BUILD)/generated/host.flags
	$(call compile)

$(BUILD)/obj/%.cu.o: %.cu $(BUILD)/generated/device.flags
	$(call compile_kernel)

# The assembler copies the gnuplot scripts into these objects.
EMBEDDING := $(shell grep -l '^EMBED_' $(COMMAND))
$(call objects,$(EMBEDDING)): $(PLOTS)

# The baselines that the harness and the collector are held against.
$(BUILD)/overhead/bare-loop: $(call objects,tools/overhead/bare_loop.c kernels/empty.cu \
	harness/worker/core_watch.c harness/worker/core_speed.c harness/common/clock.c)
	$(call link,$(CUDA_LIBS))

$(BUILD)/overhead/minimal-client.so: $(call objects,tools/overhead/minimal_client.c)
	$(call link,-shared $(CUDA_LDFLAGS) -lcupti)

$(BUILD)/launchtax-overhead: $(call objects,tools/overhead/overhead.c harness/worker/affinity.c $(filter-out harness/cli/%,$(COMMAND)) $(COMMON))
	$(call link,$(COMMAND_LIBS))

# The worker with a slow-down planted in its launch path, for trying the gate.
$(BUILD)/planted-worker: $(call objects,tools/planted/slow_launch.c $(KERNELS) $(WORKLOADS)) $(BUILD)/liblaunchtax.a
	$(call link,-Wl$(comma)--wrap=cudaLaunchKernelExC $(JANSSON_LIBS) $(CUDA_LIBS) -ldl)

$(BUILD)/generate-launches: $(call objects,tools/scale/generate_launches.c $(filter-out harness/cli/%,$(COMMAND)) $(COMMON))
	$(call link,$(COMMAND_LIBS))

$(BUILD)/generate-trace: $(call objects,tools/scale/generate_trace.c $(COMMON))
	$(call link,$(COMMAND_LIBS))

scale: $(BUILD)/launchtax $(BUILD)/generate-launches $(BUILD)/generate-trace
	$(Q)tools/scale/measure $(BUILD)
	$(Q)tools/scale/measure-import $(BUILD)

$(BUILD)/obj/tools/%: HOST_FLAGS += -fPIC -Ikernels
OVERHEAD := $(BUILD)/launchtax-overhead $(BUILD)/overhead/bare-loop $(BUILD)/overhead/minimal-client.so

overhead: all $(if $(HAS_CUPTI),$(OVERHEAD))
	$(if $(HAS_CUPTI),,$(error this needs a CUDA toolkit with CUPTI))
	$(Q)$(BUILD)/launchtax-overhead $(ARGS)
