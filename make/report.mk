# Redraws the reference runs, and keeps beside them just the charts that the README and the manual show.

SHOWN_CHARTS = $(sort $(notdir $(shell grep -oh 'results/reference/[[:alnum:]_-]*\.svg' README.md docs/*.md)))

.PHONY: reference-report
reference-report: $(BUILD)/launchtax
	$(Q)rm -rf $(BUILD)/reference-report
	$(Q)$(BUILD)/launchtax report results/reference/front-end.h5 -o $(BUILD)/reference-report/front-end >/dev/null
	$(Q)$(BUILD)/launchtax report results/reference/run.h5 -o $(BUILD)/reference-report >/dev/null
	$(Q)cp $(BUILD)/reference-report/front-end/front-ends.svg $(BUILD)/reference-report
	$(Q)rm -f results/reference/*.svg
	$(Q)cp $(addprefix $(BUILD)/reference-report/,$(SHOWN_CHARTS)) results/reference
