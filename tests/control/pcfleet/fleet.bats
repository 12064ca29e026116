#!/usr/bin/env bats
# What pcfleet says before it reaches any server. full/fleet.bats has the rest.

load ../../support/helpers

setup() {
	enter_sandbox
}

# refuses MESSAGE ARGUMENTS...
refuses() {
	run -1 pcfleet "${@:2}"
	assert_contains "$output" "$1"
}

@test "pcfleet names what is wrong with a command line" {
	refuses 'init, push or pull'
	refuses '"shove" is not an action' shove
	refuses 'name the server' push
	refuses '-o fleet.db' pull --url=none
	refuses '--every does not go with pull' pull --url=none -o a.db --every=1m
	refuses 'KEY=VALUE' push --url=none --label=web
	refuses 'letters, digits' init --url=none "--cluster=a'b"
	refuses 'letters, digits' init --url=none --database='a`b'
	refuses 'not "image:libc"' push --url=none image:libc
	refuses 'not a time' pull --url=none -o a.db since:soon
	refuses 'not earlier' pull --url=none -o a.db since:5m until:10m
	echo secret >file
	refuses 'USER:PASSWORD' push --url=none --credentials=file
}

@test "pcfleet refuses what is no HTTP address, or says that it lacks libcurl" {
	run -1 pcfleet init --url=none
	[[ $output == *'HTTP or HTTPS address'* || $output == *'built without libcurl'* ]]
}
