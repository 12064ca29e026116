# What must hold for every release of Node. The tests use the node that is first on PATH.
# shellcheck shell=bash

load ../../support/helpers
load ../../support/lives
load ../../support/stacks

NODE_SHAPES=$WORKLOADS/node/shapes.js

# The workload prints its pid, which the tests keep in the file `out`.
node_map() {
	echo "/tmp/perf-$(grep -m1 -E '^[0-9]+$' out).map"
}

enter_node_sandbox() {
	enter_sandbox
	mkdir -m 1777 tmp
	export TMPDIR=$PWD/tmp
}

node_left_nothing() {
	[[ ! -e $(node_map) && -z $(find . -name 'isolate-*' -o -name 'pcprof-*') ]]
}

# Not even root can make a file in /proc.
check_node_is_undisturbed() {
	mkdir empty
	cat >parent.js <<-'SCRIPT'
		const { execFileSync } = require('child_process');
		const list = "require('fs').readdirSync('.').filter(name => /isolate/.test(name)).length";
		for (const cwd of ['/proc', 'empty'])
		  process.stdout.write(execFileSync(process.execPath, ['-p', list], { cwd }));
		console.log(Object.keys(require.cache).length);
	SCRIPT
	pcrecord -g node parent.js >printed 2>record.log
	assert_equal "$(<printed)" $'0\n0\n1'
}

# The module's one function counts down from its argument.
check_node_wasm() {
	local module=0061736d0100000001050160017f0003020100070501016600000a10010e000340200041016b22000d000b0b
	pcrecord node -e "
		const { exports } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from('$module', 'hex')));
		while (process.cpuUsage().user < 5e5) exports.f(1e7);"
	assert_contains "$(pcreport -l)" 'wasm-function[0]'
}

check_node_worker() {
	pcrecord -g node -e "new (require('worker_threads').Worker)('$NODE_SHAPES', { argv: [0.5] })" >out
	pcreport --format=folded >folded 2>/dev/null
	assert_between "$(stacks_matching folded 'shapes.js')" 200 3000
	node_left_nothing
}

check_node_through_npm() {
	need_program npm
	mkdir project
	echo "{\"scripts\": {\"start\": \"node $NODE_SHAPES 0.5\"}}" >project/package.json
	record npm --no-update-notifier --prefix project start >out
	pcreport --format=folded >folded 2>/dev/null
	# Until the optimiser gets a CPU, much of the time is in the builtin for Math.imul.
	assert_between "$(stacks_matching folded 'shapes.js')" 200 3000
	node_left_nothing
}

check_node_interpreted() {
	pcrecord -g node --no-opt --no-sparkplug "$@" "$NODE_SHAPES" 0.5 >out
	pcreport --format=folded >folded 2>/dev/null
	assert_stacks folded 'outer [^;]*shapes.js' 'outer [^;]*;[^;]*inner [^;]*shapes.js' 0.85
	node_left_nothing
}
