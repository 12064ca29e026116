/*
 * The data that pcreport embeds: JSON, gzipped, in base64. Only this page reads it, so the two may
 * change together. Large tables are stored by column, and -1 refers to nothing.
 *
 * All stacks form one tree, numbered in preorder. Node 0 is the root, and its children are the
 * programs. A comparison's two profiles share the tree and every table but the counts.
 */
/* exported unpackData */

/**
 * @typedef {object} PageData
 * @property {string} version
 * @property {string} [opening] The view that was asked for, if not the first.
 * @property {CodeImage[]} images
 * @property {SourceFile[]} files
 * @property {{name: string[], image: number[], file: number[], line: number[]}} functions
 *   One with no image is a label: a program, or the mark of a truncated stack.
 * @property {Sites} sites
 * @property {string[]} names Of threads and commands.
 * @property {{up: number[], site: number[]}} nodes `up` is the distance back to the parent.
 * @property {Profile} profile
 * @property {Profile} [before]
 * @property {ComparisonData} [comparison]
 * @property {LockReport} [locks]
 * @property {{before?: number[], after: number[]}} [lock_parts] See measured.js.
 * @property {{rows: PathRow[]}} [paths]
 * @property {{before?: number[][], after: number[][]}} [path_parts] See measured.js.
 */

/**
 * @typedef {object} Sites
 * @property {number[]} function
 * @property {number[]} file
 * @property {number[]} line
 * @property {number[]} inlined
 * @property {number[]} hiding For what -t hides: 1 if that code has lines, and else 2.
 */

/**
 * @typedef {object} Moments Times are milliseconds from the session's start, and ascend.
 * @property {number} first When the target began to be watched.
 * @property {number} last
 * @property {number} step Above 1 if there were too many moments to keep each.
 * @property {{delay: number[], count: number[], weight: number[]}} instants
 *   `delay` is the time since the one before, and `count` a row of the counts.
 * @property {number[]} spans For each: its start, length, count and weight, and 1 if it counts
 *   whole in any range that it overlaps.
 */

/**
 * @typedef {object} Tasks
 * @property {number[]} app An image.
 * @property {number[]} program An image.
 * @property {number[]} thread A name.
 * @property {number[]} command A name.
 * @property {number[]} run
 * @property {number[]} pid
 * @property {number[]} tid
 * @property {number[]} process_birth Tells apart those that had one id.
 * @property {number[]} thread_birth
 * @property {number[]} state An index into TASK_STATES.
 */

/**
 * @typedef {object} ComparisonData
 * @property {Basis} basis
 * @property {number} basis_was_asked 1 if --basis chose it.
 * @property {number[]} is_time For each event, 1 if its amounts are nanoseconds.
 * @property {SideData} before
 * @property {SideData} after
 * @property {Verdicts[]} verdicts On all the samples, and under each of some terms.
 */

/** @typedef {"total" | "rate" | "share"} Basis */

/**
 * @typedef {object} SideData
 * @property {number} repeats 0 unless the runs are all of one command.
 * @property {number} seconds The time that the runs cover.
 * @property {number[]} scales For each event, the factor that makes up for what was not sampled.
 * @property {{run: number, start: number, end: number, timed: number}[]} slices `timed` is 0 if
 *   the samples in it have no times of their own.
 */

/**
 * @typedef {object} Verdicts
 * @property {string} term Such as "thread:parser"; "" for all the samples.
 * @property {string[]} answer The lines that a text report begins with.
 * @property {{change: Change, measure: string, is_time: number}} [whole] The one verdict, which may
 *   be on elapsed time. Shares have none.
 * @property {EventVerdicts[]} events
 */

/**
 * @typedef {object} EventVerdicts
 * @property {Change} total
 * @property {FunctionChange[]} functions Of each one's own cost.
 * @property {FunctionChange[]} boxes Of the flame graph. Here `id` is one of the box's nodes.
 */

/**
 * @typedef {object} Change A null figure is infinite or unknown.
 * @property {string | null} [verdict] "slower", "faster", "no change" or "cannot tell". It is
 *   absent from a change that the page has added up for itself.
 * @property {number | null} before_value On the comparison's basis.
 * @property {number | null} after_value
 * @property {number | null} change_percent
 * @property {number | null} change_low
 * @property {number | null} change_high
 */

/** @typedef {Change & {id: number}} FunctionChange */

/**
 * @typedef {object} CodeImage
 * @property {string} path
 * @property {"program" | "library" | "kernel" | "jit" | "source" | "unknown"} kind
 */

/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {{first: number, lines: string[]}[]} excerpts
 * @property {string} note Why the text is missing or doubtful, or "".
 */

/**
 * @typedef {object} Profile
 * @property {number} start In Unix seconds.
 * @property {string[]} selection The profile specification, as typed.
 * @property {string[]} warnings
 * @property {Run[]} runs
 * @property {ProfileEvent[]} events
 * @property {string[]} facts As in the heading of a text report.
 * @property {Tasks} tasks
 * @property {Counts} counts
 * @property {Moments} times
 */

/**
 * @typedef {object} Run
 * @property {string} target
 * @property {string} host
 * @property {string} kernel
 * @property {string} machine
 * @property {string} cpu
 * @property {number} cpus
 * @property {string} collector
 */

/**
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {number} count Events per sample, or samples per second if `frequency`.
 * @property {number} frequency
 * @property {number} samples
 * @property {number} weight What shares are taken from: the samples or, if it varies, their period.
 * @property {number} period The events that the samples stand for.
 * @property {number} lost
 * @property {number} stacks Samples that have a stack.
 * @property {number} truncated Those whose stack was cut.
 */

/**
 * @typedef {object} Counts
 * @property {number[]} node
 * @property {number[]} task
 * @property {number[]} event
 * @property {number[]} kernel 1 in kernel mode.
 * @property {number[]} idle 1 if pcreport sets it aside as the time of an idle thread.
 * @property {number[]} weight
 */

/** @returns {Promise<PageData>} */
async function unpackData() {
  const text = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}
