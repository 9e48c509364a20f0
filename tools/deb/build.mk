# SPDX-License-Identifier: MIT
#
# `make deb` leaves Debian packages in $(O)/deb, and `make deb-check` tries them.
# `make install-dkms` installs the module's source, and what loads it at boot.

# DKMS, udev and systemd look in fixed places, whatever PREFIX is.
DKMS_DIR := $(DESTDIR)/usr/src/objmon-$(VERSION)
UDEV_RULE := $(DESTDIR)/usr/lib/udev/rules.d/60-objmon.rules
LOAD_AT_BOOT := $(DESTDIR)/usr/lib/modules-load.d/objmon.conf

.PHONY: deb deb-check install-dkms uninstall-dkms

deb: packages-deb
	tools/deb/build $(VERSION) $(O)/deb

deb-check: deb packages-deb-check
	O=$(abspath $(O)) tools/deb/check $(VERSION) $(O)/deb

install-dkms:
	for file in $(KMOD_SOURCES); do install -D -m 644 $$file $(DKMS_DIR)/$$file || exit; done
	sed 's/#MODULE_VERSION#/$(VERSION)/' tools/deb/debian/objmon-dkms.dkms >$(DKMS_DIR)/dkms.conf
	install -D -m 644 tools/deb/udev.rules $(UDEV_RULE)
	install -D -m 644 tools/deb/modules-load.conf $(LOAD_AT_BOOT)

uninstall-dkms:
	$(RM) -r $(DKMS_DIR) $(UDEV_RULE) $(LOAD_AT_BOOT)
