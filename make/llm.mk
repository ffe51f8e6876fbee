# For the tests: the language model's device code, compiled for the CPU. Its folder comes first, to replace the PTX.

LLM_ON_HOST := $(call checked,$(wildcard tests/stand_in/llm_on_host/*.cpp))

$(LLM_ON_HOST): $(TESTS)/obj/%.o: %
	$(call say,CXX,$<)
	@mkdir -p $(@D)
	$(Q)$(CXX) -std=c++17 -O1 -g -fno-strict-aliasing $(SANITIZE) -Itests/stand_in/llm_on_host -Ikernels -MMD -MP -c -o $@ $<

$(TESTS)/test_llm_kernels: $(LLM_ON_HOST)
$(TESTS)/test_llm: $(call checked,tests/bench/plain_decoder.c)
