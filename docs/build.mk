# SPDX-License-Identifier: MIT
#
# Installs the manual, with a link for each further name in a page's NAME.

MAN_PAGES := $(wildcard docs/man/*.[1-8])

# Prints "PAGE NAME" for every name, both as paths under $(MANDIR).
MAN_NAMES = awk -f docs/man/names.awk $(MAN_PAGES)

.PHONY: install-man uninstall-man
install: install-man
uninstall: uninstall-man

install-man:
	$(MAN_NAMES) | while read -r page name; do \
		if [ $$page = $$name ]; then \
			install -D -m 644 docs/man/$${page#*/} $(DESTDIR)$(MANDIR)/$$page; \
		else \
			ln -sf $${page#*/} $(DESTDIR)$(MANDIR)/$$name; \
		fi || exit; \
	done

uninstall-man:
	$(MAN_NAMES) | while read -r page name; do $(RM) $(DESTDIR)$(MANDIR)/$$name || exit; done
