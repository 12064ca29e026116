function hotScriptFunction(rounds) {
  let state = 1;
  for (let i = 0; i < rounds; i++) state = (Math.imul(state, 31) + i) | 0;
  return state;
}

console.log(process.pid);
while (process.cpuUsage().user < 1e6) hotScriptFunction(1e6);
// Then it idles for the milliseconds given, if any.
Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, Number(process.argv[2] ?? 0));
