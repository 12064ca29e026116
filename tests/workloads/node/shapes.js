// Usage: node shapes.js SECONDS [GATE]. Prints its pid and its title. Given a gate, it waits until
// that file exists.
const fs = require('fs');
const { Worker } = require('worker_threads');

function inner(rounds) {
  let state = 1;
  for (let i = 0; i < rounds; i++) state = (Math.imul(state, 31) + i) | 0;
  return state;
}

function outer() {
  return inner(1e5);
}

new Worker('', { eval: true, env: { ...process.env } });
fs.writeSync(1, `${process.pid}\n${process.title}\n`);
while (process.argv[3] && !fs.existsSync(process.argv[3]))
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
const end = process.cpuUsage().user + process.argv[2] * 1e6;
while (process.cpuUsage().user < end) outer();
