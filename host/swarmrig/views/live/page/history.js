// One replicate as the server has told it so far, and its state at any time.

const TROUBLE = -1;

// How many of these rising times are at or before `time`
export function countUpTo(times, time) {
  let low = 0;
  let high = times.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class History {
  received = 0;
  now = 0;
  shares = [];
  health = null;
  // By robot. The record is in order of time for each robot, but not between robots.
  #changes = [];
  #troubles = [];

  constructor(setting, replicate) {
    this.setting = setting;
    this.replicate = replicate;
  }

  add({ changes, now, shares, health }) {
    Object.assign(this, { now, shares, health });
    changes?.robot.forEach((robot, at) => {
      if (changes.opinion[at] === TROUBLE) {
        (this.#troubles[robot] ??= []).push(changes.time[at]);
      } else {
        const own = (this.#changes[robot] ??= { times: [], opinions: [] });
        own.times.push(changes.time[at]);
        own.opinions.push(changes.opinion[at]);
      }
    });
    this.received += changes?.robot.length ?? 0;
  }

  opinionAt(robot, time) {
    const own = this.#changes[robot];
    return own?.opinions[countUpTo(own.times, time) - 1] ?? 0;
  }

  isTroubledAt(robot, time) {
    const times = this.#troubles[robot];
    return Boolean(times) && time - times[countUpTo(times, time) - 1] < 1 / this.setting.rate;
  }

  sharesAt(time) {
    const { robots, options, times, graph } = this.setting;
    const counts = new Array(options + 1).fill(0);
    if (!graph) return this.shares[countUpTo(times, time) - 1] ?? counts;
    for (let robot = 0; robot < robots; robot++) counts[this.opinionAt(robot, time)]++;
    return counts.map((count) => count / robots);
  }

  // Totals to the sample time at or after `time`, and the mean latency just before it
  healthAt(time) {
    const { times } = this.setting;
    const last = time >= this.now ? times.length - 1 : countUpTo(times, time - 1e-9);
    const totals = Object.entries(this.health).map(([name, sums]) => [name, sums[last]]);
    const { turns, latency } = this.health;
    const before = turns.findLastIndex((count) => count < turns[last]);
    const mean = (latency[last] - latency[before]) / (turns[last] - turns[before]);
    return { ...Object.fromEntries(totals), meanLatency: mean };
  }
}
