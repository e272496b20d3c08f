// Timing, and the table in which a benchmark prints its figures.
import { spawn } from 'node:child_process';
import { cpus, loadavg } from 'node:os';

export const ROUNDS = Number(process.env.ROUNDS ?? 5);

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
export const against = (target, isMet) => `${target}: ${isMet ? 'met' : 'MISSED'}`;

/** The CPU time that all the machine's processes have used so far. */
export const cpuSeconds = () => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0) / 1000;

/** Does `work` beside four busy loops for each core. */
export async function besideBusyLoops(work) {
  const loops = Array.from({ length: 4 * cpus().length }, () => spawn('sh', ['-c', 'while :; do :; done']));
  try {
    return await work();
  } finally {
    for (const loop of loops) loop.kill();
  }
}

export async function timed(work) {
  const began = performance.now();
  return { result: await work(), seconds: (performance.now() - began) / 1000 };
}

/** Prints the machine and the table's head, then runs the parts that the command line names, or all. */
export async function measure(columns, parts) {
  console.log(`${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}\n`);
  row(...columns);
  row(...columns.map(() => '---'));
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts)) await parts[name]();
}
