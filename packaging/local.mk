dist_man_MANS = docs/gapscope.1
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = packaging/completion/gapscope
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = packaging/completion/_gapscope
EXTRA_DIST += packaging/make-portable

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)'
	$(INSTALL_DATA) $(srcdir)/docs/*.md $(srcdir)/docs/*.png '$(DESTDIR)$(docdir)'
uninstall-local:
	for page in $(srcdir)/docs/*; do rm -f '$(DESTDIR)$(docdir)'/"$${page##*/}"; done

# The same program, linked to look for its libraries in the tarball.
PORTABLE_NAME = $(PACKAGE)-$(VERSION)-linux-$(MACHINE)
portable: all
	$(AM_V_CCLD)$(CC) $(SANITIZE) $(CFLAGS) $(LDFLAGS) -o gapscope-portable $(gapscope_OBJECTS) \
	    $(gapscope_LDADD) -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib'
	$(AM_V_GEN)$(srcdir)/packaging/make-portable $(PORTABLE_NAME) $(srcdir) gapscope-portable \
	    $(shim_PROGRAMS)
PHONY_TARGETS += portable
CLEANFILES += gapscope-portable $(PORTABLE_NAME).tar.gz
