#!/usr/bin/env bats
# The Debian package, really installed on this machine and then purged.

load helpers

setup() {
	enter_sandbox
}

teardown() {
	leave_sandbox
	[[ ! -e installed ]] || dpkg --purge pcprof
}

@test "the package builds, installs, runs the main job and removes cleanly" {
	need_root
	need_program dh
	if dpkg-query -W pcprof &>/dev/null || [[ -e /var/lib/pcprof ]]; then
		skip "pcprof is in use on this machine"
	fi
	unpack_tarball source
	(cd source && DEB_BUILD_OPTIONS='nocheck noopt noautodbgsym terse' dpkg-buildpackage -b -us -uc) >/dev/null
	rm -rf source

	touch installed
	dpkg --install pcprof_*.deb
	assert_equal "$(pcontrol --version)" "pcontrol (pcprof) $(dpkg-query -W -f '${Version}' pcprof)"
	assert_commands_documented /usr
	assert_libpc_links
	assert_equal "$(dpkg-query -L pcprof | grep -c '/docs/tutorial\(\.md\|/hits\.c\)$')" 2
	assert_equal "$(find /etc/systemd -name 'pcprof*' 2>/dev/null)" ''
	assert_main_job_runs /usr/bin

	dpkg-query -L pcprof | xargs -d '\n' -I{} find {} -maxdepth 0 ! -xtype d >files
	dpkg --purge pcprof
	while read -r file; do
		[[ ! -e $file && ! -L $file ]] || complain "left behind: $file"
	done <files
}
