# For the tests: each path of the CPU encoder as it is built for users, and the kernels' arithmetic on the host.

$(BUILD)/obj/tests/bench/%: HOST_FLAGS += $(BENCH_INCLUDES)
$(BUILD)/encode-record: $(call objects,tests/bench/encode_record.c $(CPU_ENCODER) harness/common/memory.c)
	$(call link)

test-programs: $(BUILD)/encode-record

# Mainnet records would take too long under the sanitizers.
$(BUILD)/obj/tests/stand_in/kernel_arithmetic.c.o: HOST_FLAGS += -O3 $(BENCH_INCLUDES)
$(TESTS)/test_encoder: $(call objects,tests/stand_in/kernel_arithmetic.c)
