dist_bashcompletion_DATA = completion/pcprof

# bash-completion loads the file that has the command's name.
install-data-hook:
	test -z '$(bashcompletiondir)' || for name in $(bin_PROGRAMS); do \
		ln -sf pcprof '$(DESTDIR)$(bashcompletiondir)'/$$name || exit; \
	done

uninstall-hook:
	test -z '$(bashcompletiondir)' || for name in $(bin_PROGRAMS); do \
		rm -f '$(DESTDIR)$(bashcompletiondir)'/$$name; \
	done
