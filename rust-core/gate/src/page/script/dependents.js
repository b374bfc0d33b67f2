// Follows a column through the jobs that read it. Nothing here recurses.

/** Gives each dataset the jobs that write it and read it. */
function link({ datasets, jobs }) {
  datasets.forEach((it, at) => Object.assign(it, { key: `d${at}`, at, writers: [], readers: [] }));
  jobs.forEach((job, at) => {
    job.key = `j${at}`;
    for (const output of job.outputs) datasets[output].writers.push(job);
    for (const reading of job.inputs) datasets[reading.dataset].readers.push({ job, reading });
  });
}

/** A struct and its fields depend on each other. */
const overlaps = (a, b) => a === b || a.startsWith(`${b}.`) || b.startsWith(`${a}.`);

/**
 * Each job that uses the column or something made from it, the nearest first. A step has the job,
 * the dataset and the column that it reads, the flows out of that, and the outputs that it may
 * reach unseen. A `column` of null is any.
 */
function dependentsOf(datasets, start, startColumn) {
  const pending = [{ dataset: start, column: startColumn.toLowerCase() }];
  const seen = new Set([JSON.stringify([start.at, pending[0].column])]);
  const steps = [];
  function follow(at, column) {
    const key = JSON.stringify([at, column]);
    if (!seen.has(key)) pending.push({ dataset: datasets[at], column });
    seen.add(key);
  }

  for (const { dataset, column } of pending) {
    const isIt = (name) => column === null || overlaps(name, column);
    for (const { job, reading } of dataset.readers) {
      const flows = job.flows.filter(({ from }) => from[0] === dataset.at && isIt(from[1]));
      const isDeclared = reading.columns.some(isIt);
      if (!isDeclared && reading.columns.length > 0 && flows.length === 0) continue;
      const reached = new Set(column === null ? [] : flows.map(({ to }) => to[0]));
      const unseen = (column === null ? job.outputs : reading.untraced).filter((it) => !reached.has(it));
      const unmet = job.unmet.filter((it) => it.dataset === dataset.at && column !== null && isIt(it.column));
      steps.push({ job, dataset, column, isDeclared, flows: column === null ? [] : flows, unseen, unmet });
      for (const { to } of steps.at(-1).flows) follow(...to);
      for (const output of unseen) follow(output, null);
    }
  }
  // What is certain of a job makes a guess about it idle.
  const certain = new Set(steps.filter((it) => it.column !== null).map((it) => `${it.job.key} ${it.dataset.key}`));
  return steps.filter((it) => it.column !== null || !certain.has(`${it.job.key} ${it.dataset.key}`));
}
