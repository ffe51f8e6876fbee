# What the packages take from the build, beside the programs. scripts/install/place puts it all in place.

OBJCOPY ?= objcopy
INSTALL_FILES := $(BUILD)/install

all: $(INSTALL_FILES)/liblaunchtax.a $(if $(TOOLCHAIN),$(BUILD)/bundled)

.PHONY: packaged archive
packaged: all $(INSTALL_FILES)/launchtax
archive: packaged
	$(Q)scripts/install/place dist $(BUILD) $(ARCHIVE_FOLDER)

$(BUILD)/bundled:
	$(Q)ln -sfn $(TOOLCHAIN) $@

# Unlike a RUNPATH, an RPATH serves the libraries that a bundled HDF5 needs in turn.
$(BUILD)/launchtax $(INSTALL_FILES)/launchtax: private override LDFLAGS += -Wl,--disable-new-dtags

# The command for the packages. HDF5's shared library brings curl, OpenSSL, Kerberos and more, for its access to S3. The
# static one, where there is one, brings only what launchtax calls.
HDF5_FOLDERS = $(patsubst -L%,%,$(filter -L%,$(HDF5_LIBS))) $(shell $(PKG_CONFIG) --variable=libdir hdf5)
HDF5_STATIC = $(firstword $(wildcard $(addsuffix /libhdf5.a,$(HDF5_FOLDERS))))
$(INSTALL_FILES)/launchtax: $(call objects,$(COMMAND) $(COMMON)) | $(BUILD)/launchtax
	$(Q)ldd $| | sed -nE '/\/lib(c|m|dl|rt|pthread|resolv)\.so/d; s/.* => (.*) .0x.*/"\1"/p' >$@.libraries
	$(call link,$(HDF5_STATIC) -Wl$(comma)--as-needed @$@.libraries $(COMMAND_LIBS))

test-programs: $(INSTALL_FILES)/launchtax

# One object that exports only the public names, so that none can clash with a user's. A user's own main() wins.
$(INSTALL_FILES)/liblaunchtax.a: $(BUILD)/liblaunchtax.a
	$(call say,AR,$@)
	$(Q)$(LD) -r --force-group-allocation --whole-archive $< -o $(@:.a=.o)
	$(Q)$(OBJCOPY) --wildcard --keep-global-symbol='lt_*' --keep-global-symbol=main $(@:.a=.o)
	$(Q)$(OBJCOPY) --weaken-symbol=main $(@:.a=.o)
	$(Q)rm -f $@ && $(AR) rcs $@ $(@:.a=.o)

# nvcc must accept these flags too, and it takes no -Wl. A toolchain in the checkout does not outlive it: Jansson is
# then bundled, and the CUDA runtime is that of the user's nvcc.
lasting = $(filter-out -Wl% -isystem $(foreach folder,$(TOOLCHAIN) $(realpath .toolchain),-L$(folder)/% $(folder)/%),$(1))
define PKG_CONFIG_FILE
prefix=$${pcfiledir}/../..
libdir=$${prefix}/lib
bundled=$${libdir}/launchtax/bundled/lib

Name: launchtax
Description: Makes a worker that measures your own CUDA workloads under every launch strategy
Version: $(VERSION)
Cflags: -I$${prefix}/include $(patsubst /%,-I/%,$(call lasting,$(CUDA_CFLAGS)))
Libs: -L$${libdir} -llaunchtax -L$${bundled} -Xlinker -rpath=$${bundled} $(call lasting,$(JANSSON_LIBS) $(CUDA_LIBS)) -ldl -lm -lpthread
endef
$(call update,$(INSTALL_FILES)/launchtax.pc,$(PKG_CONFIG_FILE))
$(call update,$(INSTALL_FILES)/programs,$(PROGRAMS))

# Others' code that is part of the programs, and whose licences go with them.
STATIC_NAMES := $(patsubst -l%,lib%.a,$(filter -l%,$(COMMAND_LIBS)))
ONLY_STATIC := $(foreach file,$(foreach folder,$(patsubst -L%,%,$(filter -L%,$(COMMAND_LIBS))), \
	$(wildcard $(addprefix $(folder)/,$(STATIC_NAMES)))),$(if $(wildcard $(file:.a=.so)),,$(file)))
$(call update,$(INSTALL_FILES)/linked-in,$(sort $(HDF5_STATIC) $(ONLY_STATIC) \
	$(wildcard $(addsuffix /libcudart_static.a,$(CUDA_LIBRARY_FOLDERS)) $(addsuffix /include/nvtx3/nvToolsExt.h,$(CUDA_FOLDERS)))))
