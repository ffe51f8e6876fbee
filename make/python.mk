# The command finds the Python package beside itself, in python/. Building that takes no Python.

$(BUILD)/launchtax: | $(BUILD)/python
$(TESTS)/launchtax: | $(TESTS)/python

$(BUILD)/python $(TESTS)/python:
	@mkdir -p $(@D)
	$(Q)ln -sfnr python $@

# By this, a workload in Python marks its rounds for the tracer.
$(BUILD)/obj/harness/worker/range_gpu.c.o: HOST_FLAGS += -fPIC
$(BUILD)/liblaunchtax-ranges.so: $(call objects,harness/worker/range_gpu.c)
	$(call link,-shared -ldl)
