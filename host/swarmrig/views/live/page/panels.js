// The page's words. Text from a run goes in only as text nodes, never as markup.

import { drawMark, freshPen } from "./marks.js";

const QUIET_SECONDS = 15;
const MOST_NEIGHBOURS = 12;
const STOPS = { interrupted: "Interrupted", failed: "Failed", unfinished: "Unfinished: stopped" };
const BOARD_FACTS = { firmware: "Firmware", signal: "Signal (dBm)", free_heap: "Free heap", reset: "Last reset" };

export const $ = (id) => document.getElementById(id);
export const nameOf = (setting, robot) => setting.graph?.names?.[robot] ?? String(robot);

const whole = (number) => Math.round(number).toLocaleString("en");
const milliseconds = (seconds) => (isNaN(seconds) ? "–" : `${Number((1000 * seconds).toPrecision(3))} ms`);

export function say(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export function timeText(setting, time) {
  return time.toFixed(Math.max(0, Math.ceil(2 + Math.log10(setting.rate))));
}

export function showSetting(setting) {
  const { name, rule, robots, edges, engine, seed, graph } = setting;
  document.title = `${name}: swarmrig`;
  say("title", `${rule}, ${whole(robots)} ${robots === 1 ? "robot" : "robots"}`);
  say("setting", `${name} · ${engine} engine · ${whole(edges)} edges · seed ${seed}`);
  $("swarm").hidden = $("robots").hidden = !graph;
  $("links").hidden = !setting.has_turns;
  $("replicates").hidden = !setting.has_turns || setting.replicates === 1;
  say("links-title", setting.replicates > 1 ? "Link health of this replicate" : "Link health");
  const undrawn = setting.complete ? "Every robot can ask every other. " : "Too many edges to draw. ";
  const key = "A frame marks a board, and a cross a timeout, missed wake, lost report or reboot.";
  say("graph-note", (graph?.edges.length || !edges ? "" : undrawn) + key);
}

export function showChartNote(setting, band) {
  const isMean = !setting.has_turns;
  const sentences = [
    isMean && setting.replicates > 1 ? "Solid: the mean of the replicates." : "Solid: the swarm.",
    setting.ode ? "Dashed: the mean-field ODE." : `There is no ODE: ${setting.why_no_ode}.`,
    band && "Shaded: the ideal model's 99.5% band.",
    isMean && "The kernel keeps no turns, so there are no robots to show.",
    !isMean && !setting.graph && "There are too many robots to draw.",
  ];
  say("chart-note", sentences.filter(Boolean).join(" "));
}

function statusText({ replicates }, news) {
  if (news.behind) return "Reading the record";
  if (news.finished) return "Finished";
  if (news.stopped) {
    const done = ` after ${whole(news.whole_replicates)} of ${whole(replicates)} replicates`;
    return STOPS[news.stopped] + (replicates > 1 ? done : "");
  }
  const quiet = news.quiet_seconds;
  return quiet > QUIET_SECONDS ? `Unfinished: nothing new for ${whole(quiet)} s` : "Running";
}

export function showNews(setting, news) {
  const { ending } = news;
  say("status", statusText(setting, news));
  say("verdict", news.verdict ?? "");
  $("live").hidden = news.finished || Boolean(news.stopped);
  $("replicate").max = news.recorded;
  const dropped = Object.entries(ending?.dropped ?? {}).filter(([, count]) => count);
  const sentences = [
    ending && `Ended at t = ${timeText(setting, ending.time)}: ${ending.reason}.`,
    dropped.length && `Messages dropped: ${dropped.map(([why, n]) => `${whole(n)} ${why}`).join(", ")}.`,
    ending?.silent.length && `Robots with no last report: ${whole(ending.silent.length)}.`,
  ];
  say("ending", sentences.filter(Boolean).join(" "));
}

export function showLegend(setting, opinions, shares) {
  if ($("legend").dataset.opinions !== String(opinions)) {
    $("legend").dataset.opinions = opinions;
    $("legend").replaceChildren(...opinions.map((opinion) => legendEntry(setting, opinion)));
  }
  $("legend").querySelectorAll("b").forEach((figure, at) => {
    figure.textContent = `${(100 * shares[opinions[at]]).toFixed(1)}%`;
  });
}

export function showHealth(health) {
  showFacts("health", healthFacts(health, health.meanLatency));
}

export function showRobot(setting, chosen, opinion, board) {
  $("robot").hidden = !chosen?.health;
  say("name", chosen ? nameOf(setting, chosen.robot) : "");
  if (!chosen?.health) return;
  const { health, degree, neighbours, recent } = chosen;
  const boot = board?.boots.at(-1) ?? {};
  const known = Object.keys(BOARD_FACTS).filter((key) => key in boot);
  showFacts("facts", [
    ["Opinion", opinionText(setting, opinion)],
    ...healthFacts(health, health.latency / health.turns),
    ...(board ? [["Board", board.id]] : []),
    ...known.map((key) => [BOARD_FACTS[key], boot[key]]),
  ]);
  const names = neighbours.slice(0, MOST_NEIGHBOURS).map((robot) => nameOf(setting, robot));
  const listed = names.join(", ") + (degree > names.length ? ", …" : "");
  say("neighbours", `Neighbours: ${whole(degree)}${names.length ? ` (${listed})` : ""}`);
  $("recent").replaceChildren(...recent.map((row) => turnRow(setting, row)));
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function opinionText({ chances }, opinion) {
  if (!opinion) return "undecided";
  return chances ? `arm ${opinion} (p = ${chances[opinion - 1]})` : `option ${opinion}`;
}

function legendEntry(setting, opinion) {
  const mark = element("canvas");
  drawMark(freshPen(mark, 16, 16), setting, opinion, 8, 8.5, 5.5);
  return element("li", mark, `${opinionText(setting, opinion)} `, element("b"));
}

function healthFacts(health, latency) {
  const trouble = (count) => (count ? "⚠ " : "") + whole(count);
  return [
    ["Turns", whole(health.turns)],
    ["Turn latency", milliseconds(latency)],
    ["Timeouts", trouble(health.timeouts)],
    ["Missed wakes", trouble(health.missed)],
    ["Lost reports", trouble(health.lost)],
    ["Reboots", trouble(health.reboots)],
  ];
}

function showFacts(id, facts) {
  const entry = ([name, value]) => element("div", element("dt", name), element("dd", value));
  $(id).replaceChildren(...facts.map(entry));
}

function turnRow(setting, { time, event, asked, answer, arm, reward, opinion }) {
  const whom = asked < 0 ? null : nameOf(setting, asked);
  const cells = [timeText(setting, time), event, whom, answer < 0 ? null : answer, arm || null, reward, opinion];
  return element("tr", ...cells.map((cell) => element("td", cell ?? "–")));
}
