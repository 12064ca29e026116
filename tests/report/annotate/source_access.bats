#!/usr/bin/env bats
# Whose word a report takes for it that a file is the source of an interpreted program.

load ../../support/helpers
load ../../support/report

setup() {
	enter_sandbox
	mkdir -p "$PCPROF_DIR/samples"
	mkdir -m 700 private
}

teardown() {
	leave_sandbox
}

# name_files USERS HOST FILE...: a session in which those users' processes ran line 1 of each file.
name_files() {
	local file
	rm -f "$PCPROF_DIR"/samples/*
	{
		echo "run host=$2 started=$(($(date +%s) + 100))"
		[[ -z $1 ]] || echo "property key=source.users value=$1"
		for file in "${@:3}"; do
			echo "image path=$file kind=source identity=python"
			echo "symbol image=$file name=work offset=0x100000 size=0x100000"
			echo "count app=/bin/python image=$file symbol=work offset=1"
		done
	} | session
}

# assert_shown yes|no [OPTION...]
assert_shown() {
	local shown=no
	pcannotate -s "${@:2}" >annotated 2>&1
	! grep -q "the secret" annotated || shown=yes
	assert_equal "$shown" "$1"
	[[ $1 == yes ]] || assert_contains "$(<annotated)" "is left out: it is private"
}

@test "a private file is shown only on the word of the reporting user or root, on this host" {
	local file=$PWD/private/a.py users
	echo "# the secret" >"$file"
	for users in "$EUID" "0,$EUID"; do
		name_files "$users" "$(uname -n)" "$file"
		assert_shown yes
	done
	for users in "" 4242 "$EUID,4242" "$EUID,unknown"; do
		name_files "$users" "$(uname -n)" "$file"
		assert_shown no
	done
	name_files "$EUID" elsewhere "$file"
	assert_shown no
	assert_shown yes --search-dirs=private
}

@test "a private file that is no program is shown on nobody's word, even through a link" {
	echo "# the secret" >private/key
	ln -s key private/link.py
	for file in key link.py; do
		name_files "$EUID" "$(uname -n)" "$PWD/private/$file"
		assert_shown no
	done
	echo "#!/usr/bin/python3 # the secret" >private/key
	assert_shown yes
}

@test "another user's word brings in that user's files, and another user's session is their word" {
	need_root
	echo "# the secret" >private/a.py
	name_files 0 "$(uname -n)" "$PWD/private/a.py"
	chown 4242 "$PCPROF_DIR/samples/current.db"
	assert_shown no
	chown 4242 private/a.py
	assert_shown yes
	name_files 4242,4243 "$(uname -n)" "$PWD/private/a.py"
	assert_shown no
}

@test "warnings about many files are folded, and a file edited since the recording is named" {
	local file
	for file in private/{1..9}.py; do
		echo pass >"$file"
	done
	name_files 4242 "$(uname -n)" "$PWD"/private/*.py
	pcreport --format=html -o page.html 2>warnings
	assert_equal "$(grep -c 'is left out' warnings) $(grep -c search-dirs warnings)" "5 1"
	assert_equal "$(grep -c 'more source files are left out' warnings)" 1
	name_files "$EUID" "$(uname -n)" "$PWD"/private/*.py
	refute_contains "$(pcreport --format=html -o page.html 2>&1)" newer
	touch -d tomorrow private/*.py
	pcreport --format=html -o page.html 2>warnings
	assert_equal "$(grep -c 'newer than the recording' warnings)" 5
}

has_own_frames() {
	pcreport -l --frames=source 2>/dev/null | grep -q own.py
}

# record_claim USER: the program goes on to its claim only once the collector has met it.
record_claim() {
	rm -rf go pcprof_data
	background pcrecord -g /usr/bin/python3 claim.py "$1"
	wait_until has_own_frames
	touch go
	wait $!
}

# A file is annotated only if it has samples of its own, so these programs spin in bytecode.
@test "a recording notes who ran a Python program, even if it began as root" {
	need_root
	need_program /usr/bin/python3
	echo "# the secret" >private/a.py
	cat >claim.py <<'E'
import os, sys, time
spin = "end = time.process_time() + 0.3\nwhile time.process_time() < end:\n for _ in range(9999): pass"
while not os.path.exists("go"):
    exec(compile(spin, "own.py", "exec"))
os.setuid(int(sys.argv[1]))
exec(compile(spin, os.path.abspath("private/a.py"), "exec"))
time.sleep(0.3)
E
	record_claim 0
	assert_shown yes
	record_claim 65534
	pcannotate -s >annotated 2>&1
	refute_contains "$(<annotated)" "the secret"
	assert_contains "$(sqlite3 pcprof_data/samples/current.db \
		"SELECT value FROM property WHERE key = 'source.users'")" 65534
}

@test "with BPF, a program that drops root and ends unseen is not taken for root's" {
	need_root
	need_bpf
	need_program /usr/bin/python3
	[[ $(uname -m) == x86_64 ]] || skip "BPF copies Python frames only on x86-64"
	(($(uname -r | cut -d . -f 1) >= 6)) || skip "needs Linux 6.0"
	echo "# the secret" >private/a.py
	cat >claim.py <<'E'
import os, signal, sys, time
spin = "end = time.process_time() + 0.1\nwhile time.process_time() < end:\n for _ in range(9999): pass"
while not os.path.exists("go"):
    exec(compile(spin, "own.py", "exec"))
    time.sleep(0.3)
os.kill(int(sys.argv[1]), signal.SIGSTOP)
os.setuid(int(sys.argv[2]))
exec(compile(spin, os.path.abspath("private/a.py"), "exec"))
E
	local user
	for user in 0:yes 65534:no; do
		rm -rf go pcprof_data
		# shellcheck disable=SC2016 # for the script
		background pcrecord -g --stack-size=8k \
			sh -c '/usr/bin/python3 claim.py $PPID "$0"; kill -CONT $PPID' "${user%:*}"
		wait_until has_own_frames
		touch go
		wait $!
		assert_shown "${user#*:}"
	done
}
