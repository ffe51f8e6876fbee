# For the tests: the documented workloads on the stand-in, with their kernels as host functions, and a user's on a GPU.

define compile_for_host
	$(call say,CXX,$<)
	@mkdir -p $(@D)
	$(Q)sed -E '/<cooperative_groups.h>/d; s/\.function = \(void \*\)(\w+)/.function = ON_HOST(\1)/' $< | \
		sed -E 's/(\w+)<<<1, (\w+), 0, (\w+)>>>(.*);/launch_on_host(\2, \3, [=] { \1\4; });/' | \
		$(CXX) -std=c++17 -O1 $(SANITIZE) -Iharness/include -Itests $(CUDA_CFLAGS) -include stand_in/kernels_on_host.h -x c++ -c -o $@ -
endef
ON_HOST := tests/stand_in/kernels_on_host.h tests/stand_in/stand_in.h

$(TESTS)/obj/%.cu.o: %.cu $(ON_HOST) $(wildcard harness/include/*)
	$(compile_for_host)

$(TESTS)/example-worker: $(call checked,$(wildcard examples/workload/*.cu))
$(TESTS)/release-example-worker: $(call checked,$(wildcard tests/data/release-1.1.0/*.cu))
$(TESTS)/example-worker $(TESTS)/release-example-worker: $(call checked,harness/worker/main.c $(STAND_IN))
	$(call link,$(JANSSON_LIBS) -ldl -lstdc++ -Wl$(comma)--disable-new-dtags$(comma)-rpath$(comma)'$$ORIGIN')

test-programs: $(if $(NVCC),$(TESTS)/example-worker $(TESTS)/release-example-worker)

$(BUILD)/any-kernel-worker: $(call objects,tests/outside/any_kernel.cu) $(BUILD)/liblaunchtax.a
	$(call link,$(JANSSON_LIBS) $(CUDA_LIBS))

test-programs: $(if $(NVCC),$(call for_gpu,$(BUILD)/any-kernel-worker))
