// pcrecord has Node run this before the program, in every thread. The addon lists the thread's code.
'use strict';
try {
  delete require.cache[__filename];
  // Deno would stop to ask for permission.
  if (typeof Deno === 'undefined') process.dlopen({ exports: {} }, `${__dirname}/pcprof-node.so`);
} catch (error) {
  // Addons are forbidden, or this Node is built for another system. The program runs without names.
}
