# Nightly tuning. Set SHAPES, DEVICES and BUDGET in a Makefile, and include this file.
# See gpuport-nightly(7).

nightly_here := $(dir $(realpath $(lastword $(MAKEFILE_LIST))))
nightly_ktune := $(wildcard $(nightly_here)../../bin/ktune $(nightly_here)../build/bin/ktune)
export PATH := $(if $(nightly_ktune),$(abspath $(dir $(firstword $(nightly_ktune)))):)$(PATH)

DEVICES ?= default
BUDGET ?= 600
OUT ?= nights
PUBLISH ?= heuristics
THRESHOLD ?= 5
KBENCH ?= kbench
SLURM_ATTEMPTS ?= 3

# A night runs from noon to noon, so that a run resumed after midnight is still the same night.
ifndef NIGHT
NIGHT := $(shell date -d '12 hours ago' +%F)
endif

ifndef SHAPES
$(error set SHAPES to the tables of problems to tune; see gpuport-nightly(7))
endif

# In a recipe, $* is the device and $(@D) is its folder for tonight.
nightly_dir = $(OUT)/%/$(NIGHT)
nightly_files = $(foreach device,$(DEVICES),$(OUT)/$(device)/$(NIGHT)/$(1))
nightly_published = $(PUBLISH)/$*.mlgo
nightly_device = $(if $(filter-out default,$*),--device $*)
nightly_kbench = $(KBENCH) --quiet $(nightly_device)
nightly_hash = cksum | cut -d ' ' -f 1
nightly_query = mlgo-query --device-file $(@D)/device.csv

# The log of each night up to tonight, oldest first: the last $(1) of them.
nightly_logs = $$(ls -d $(OUT)/$*/*/results.csv 2>/dev/null | sed '\|/$(NIGHT)/|q' | tail -n $(1))

# Failed verifications are kept, so that the search and the trainer avoid those configs.
nightly_wrongs = ls $(OUT)/$*/*/wrong.csv 2>/dev/null
nightly_keep_wrong = grep -v ',ok,' >$(@D)/wrong.csv

# Turns a table whose first column is the device's name into that name.
nightly_name = sed -n '2s/^\("[^"]*"\|[^,]*\).*/\1/p'
nightly_driver = sed -n '2s/^\(\("[^"]*"\|[^,]*\),\)\{2\}\("[^"]*"\|[^,]*\).*/\3/p'

# Goes before a command that uses the device. Locally it takes a lock named after the device, so
# that two words for one device share it; on a cluster, Slurm hands out the devices.
nightly_job = gpuport-$$(echo '$(abspath $(@D))' | $(nightly_hash))
nightly_slurm = --job-name=$(nightly_job) --nodes=1 --ntasks=1 $(SLURM_FLAGS) $(SLURM_FLAGS_$*)
nightly_node = $(if $(SLURM_TASKS),srun --quiet $(nightly_slurm))
nightly_timing = $(or $(nightly_node),flock $(OUT)/.lock-$$(<$(OUT)/$*/name $(nightly_hash)))

# Exit status 1 is an answer, such as a shape that no kernel fits, and not a fault.
nightly_or_no = || [ $$? -eq 1 ]

# Writes tonight's page, led by the verdict $(1). A CANDIDATE has no search to report on.
nightly_report = $(if $(CANDIDATE),:,{ kreport --verdict "$$(echo "$(1)" | sed 's/./\u&/')" \
	--html $(@D)/report.html $(call nightly_logs,30) >$(@D)/report.txt $(nightly_or_no); })
nightly_page = $(if $(CANDIDATE),,$(nightly_dir)/report.html)

nightly_tune = ktune --quiet --kbench $(KBENCH) $(nightly_device) --hints $(@D)/published.csv \
	--seed $$(echo '$(NIGHT)' | $(nightly_hash)) \
	$$(for log in $(call nightly_logs,8); do \
		[ $$log = $(@D)/results.csv ] || echo --hints $$log; done) \
	$$($(nightly_wrongs) | sed 's/^/--hints /') $(KTUNE_FLAGS)

.PHONY: nightly nightly-tune nightly-rollback nightly-force
.DELETE_ON_ERROR:
.SECONDARY: $(foreach file,device.csv self-tested published.csv tuned candidate.mlgo verified.csv \
	compared.csv compared.txt merged built,$(call nightly_files,$(file)))

nightly: $(if $(CANDIDATE),,$(call nightly_files,report.html)) $(call nightly_files,verdict)

nightly-tune: $(call nightly_files,candidate.mlgo)

nightly-rollback: $(addprefix nightly-rollback-,$(DEVICES))

nightly-rollback-%: nightly-force
	@[ -e $(nightly_published).previous ] || \
		{ echo "nightly: $*: there is no previous file to go back to" >&2; exit 2; }
	@mv $(nightly_published).previous $(nightly_published)
	@echo "nightly: $*: rolled back $(nightly_published)"

# Every run begins here: the device must be the one that the first night recorded.
$(nightly_dir)/device.csv: nightly-force
	@device=$$($(nightly_node) $(nightly_kbench) --describe) || exit 2; \
	name=$$(printf '%s\n' "$$device" | $(nightly_name)); \
	if [ -s $(OUT)/$*/name ] && [ "$$name" != "$$(cat $(OUT)/$*/name)" ]; then \
		printf 'nightly: %s: found %s in place of %s; if that is meant, remove %s\n' $* \
			"$$name" "$$(cat $(OUT)/$*/name)" $(OUT)/$*/name >&2; \
		exit 2; \
	fi; \
	mkdir -p $(@D) $(PUBLISH) && printf '%s\n' "$$device" >$@.new && mv $@.new $@ && \
	{ [ -s $(OUT)/$*/name ] || printf '%s\n' "$$name" >$(OUT)/$*/name; }

# A new driver gets the self-test, each night until it passes. Tuning goes on either way, since it
# verifies whatever it publishes.
$(nightly_dir)/self-tested: | $(nightly_dir)/device.csv
	@known=$(OUT)/$*/driver driver=$$($(nightly_driver) $(@D)/device.csv); \
	[ -s $$known ] || $(nightly_driver) $$(ls $(OUT)/$*/*/device.csv | head -n 1) >$$known; \
	if [ "$$driver" = "$$(cat $$known)" ]; then :; \
	elif $(nightly_timing) $(nightly_kbench) --self-test --output $(@D)/self-test.csv \
		>$(@D)/self-test.txt; then \
		printf '%s\n' "$$driver" >$$known; \
	else \
		[ $$? -eq 1 ] || exit 2; \
		echo "nightly: $*: the new driver fails the self-test: $(@D)/self-test.txt" >&2; \
	fi
	@touch $@

# The published picks, to be timed again tonight. First every leaf is verified again, since the
# driver may have changed. A file with a leaf that fails is withdrawn.
$(nightly_dir)/published.csv: $(SHAPES) | $(nightly_dir)/self-tested $(nightly_dir)/device.csv
	@: >$@.new; [ -e $(nightly_published) ] || exit 0; \
	mlgo-query --leaves $(nightly_published) >$(@D)/leaves.csv || exit 2; \
	$(nightly_query) $(nightly_published) $(SHAPES) >$@.new $(nightly_or_no) || exit 2; \
	$(nightly_timing) $(nightly_kbench) $(@D)/leaves.csv $@.new runs=0 >$(@D)/audit.csv || { \
		[ $$? -eq 1 ] || exit 2; \
		$(nightly_keep_wrong) $(@D)/audit.csv && \
		mv $(nightly_published) $(nightly_published).withdrawn && \
		echo "nightly: $*: withdrew $(nightly_published), as a leaf fails: $(@D)/wrong.csv" >&2; }
	@mv $@.new $@

ifndef SLURM_TASKS

$(nightly_dir)/tuned: $(nightly_dir)/published.csv
	@$(nightly_timing) $(nightly_tune) --budget $(BUDGET) --log $(@D)/results.csv $(SHAPES) \
		>/dev/null $(nightly_or_no)
	@touch $@

else

# One task of the job array. It waits for an earlier attempt that is still running somewhere.
define nightly_task
part=$(@D)/part-$$SLURM_ARRAY_TASK_ID
exec 9>$$part.lock && flock 9 || exit 2
[ ! -e $$part.done ] || exit 0
name=$$($(nightly_kbench) --describe | $(nightly_name))
[ "$$name" = "$$(cat $(OUT)/$*/name)" ] || { echo "this node lacks the device" >&2; exit 2; }
$(nightly_tune) --budget $(BUDGET) --part $$SLURM_ARRAY_TASK_ID/$(SLURM_TASKS) \
	--log $$part.csv $(SHAPES) >/dev/null $(nightly_or_no) || exit 2
touch $$part.done
endef

nightly_unfinished = $$(for i in $$(seq $(SLURM_TASKS)); do \
	[ -e $(@D)/part-$$i.done ] || echo $$i; done | paste -s -d ,)

# Slurm requeues a task that is pre-empted or loses its node; one that fails is submitted again.
$(nightly_dir)/merged: export NIGHTLY_TASK = $(nightly_task)
$(nightly_dir)/merged: | $(nightly_dir)/published.csv
	@scancel --user=$$(id -un) --name=$(nightly_job)
	@for attempt in $$(seq $(SLURM_ATTEMPTS)); do \
		tasks=$(nightly_unfinished); \
		[ -z "$$tasks" ] || sbatch --wait --requeue $(nightly_slurm) --array=$$tasks \
			--open-mode=append --output=$(@D)/part-%a.out --wrap "$$NIGHTLY_TASK"; \
	done; \
	tasks=$(nightly_unfinished); \
	[ -z "$$tasks" ] || { echo "nightly: $*: tasks $$tasks failed: $(@D)/part-*.out" >&2; exit 2; }
	@awk 'FNR > 1 || NR == 1' $$(seq -f '$(@D)/part-%g.csv' $(SLURM_TASKS)) >$@.new
	@mv $@.new $(@D)/results.csv && touch $@

# A short run on the merged log tries each task's winners on the other tasks' shapes.
$(nightly_dir)/tuned: $(nightly_dir)/merged $(nightly_dir)/published.csv
	@$(nightly_timing) $(nightly_tune) --budget $$(awk 'BEGIN { print $(BUDGET) / 4 }') \
		--log $(@D)/results.csv $(SHAPES) >/dev/null $(nightly_or_no)
	@touch $@

endif

$(nightly_dir)/candidate.mlgo: $(or $(CANDIDATE),$(nightly_dir)/tuned) | $(nightly_dir)/published.csv
	@$(if $(CANDIDATE),cp $< $@.new && mv $@.new $@,\
		mlgo-train --quiet --output $@ $(@D)/results.csv $$($(nightly_wrongs)))

# The picks must be right on the listed shapes, and every leaf on an odd shape and an even one too.
nightly_resize = lda= ldb= ldc= stride_a= stride_b= stride_c= runs=0
$(nightly_dir)/verified.csv: $(nightly_dir)/candidate.mlgo $(SHAPES) | $(nightly_page)
	@$(nightly_query) $< $(SHAPES) file=candidate >$(@D)/picks.csv $(nightly_or_no)
	@mlgo-query --leaves $< >$(@D)/leaves.csv
	@check() { \
		$(nightly_timing) $(nightly_kbench) "$$@" >$@.new && return; \
		[ $$? -eq 1 ] && $(nightly_keep_wrong) $@.new || exit 2; \
		verdict="not published, as a pick fails: $(@D)/wrong.csv"; \
		echo "nightly: $*: $$verdict" >&2; \
		$(call nightly_report,$$verdict); \
		exit 2; \
	}; \
	check $(@D)/leaves.csv m=131 n=67 k=259 batch=1 $(nightly_resize); \
	check $(@D)/leaves.csv m=256 n=384 k=128 batch=2 $(nightly_resize); \
	check $(@D)/picks.csv runs=0; \
	mv $@.new $@

# The published picks and the new ones take turns in one run, three times over.
$(nightly_dir)/compared.csv: $(nightly_dir)/verified.csv
	@if [ -e $(nightly_published) ]; then \
		{ $(nightly_query) $(nightly_published) $(SHAPES) file=published >$(@D)/rivals.csv \
			$(nightly_or_no); } && \
		$(nightly_timing) $(nightly_kbench) \
			$(foreach round,1 2 3,$(@D)/rivals.csv $(@D)/picks.csv) $(nightly_or_no); \
	fi >$@.new && mv $@.new $@

$(nightly_dir)/compared.txt: $(nightly_dir)/compared.csv
	@{ [ ! -s $< ] || kreport --by file --threshold $(THRESHOLD) $< $(nightly_or_no); } >$@.new
	@mv $@.new $@

# The kernels go out before the trees that pick them. Those of trees that stay behind do no harm.
$(nightly_dir)/built: $(nightly_dir)/compared.txt
	@GPUPORT_CACHE=$(KERNELS) GPUPORT_HEURISTICS=$(@D)/candidate.mlgo $(nightly_node) \
		kcache $(nightly_device) $(or $(KERNEL_SHAPES),$(SHAPES)) $(nightly_or_no)
	@chmod -R go+rX $(KERNELS) && touch $@

$(nightly_dir)/verdict: $(nightly_dir)/compared.txt $(if $(KERNELS),$(nightly_dir)/built)
	@if cmp -s $(@D)/candidate.mlgo $(nightly_published); then \
		verdict="published $(nightly_published)"; \
	elif grep -q '^Regression' $<; then \
		verdict="not published, as it is slower: $<"; \
	elif grep -q '^Inconclusive' $<; then \
		verdict="not published, as it may be slower and the device is too noisy to tell: $<"; \
	else \
		cp $(@D)/candidate.mlgo $(nightly_published).new && sync $(nightly_published).new && \
		{ [ ! -e $(nightly_published) ] || \
			ln -f $(nightly_published) $(nightly_published).previous; } && \
		mv $(nightly_published).new $(nightly_published) || exit 2; \
		verdict="published $(nightly_published)"; \
	fi; \
	$(call nightly_report,$$verdict) || exit 2; \
	echo "nightly: $*: $$verdict" | tee $@.new && mv $@.new $@
	@$(if $(CANDIDATE),:,echo "nightly: $*: the search: $$(tail -n 1 $(@D)/report.txt) See $(@D)/report.html")

# The page comes before the verdict too, so that a night which fails has one.
$(nightly_dir)/report.html: $(nightly_dir)/tuned
	@$(call nightly_report,not published: the night has not finished)
