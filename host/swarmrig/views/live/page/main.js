// Asks the server for news, moves time on, and redraws what has changed.

import { drawChart } from "./chart.js";
import { GraphPicture } from "./graph.js";
import { History } from "./history.js";
import * as panels from "./panels.js";
import { $ } from "./panels.js";

const POLL_MS = 250;
const IDLE_MS = 2000;
const MOST_CURVES = 8;
const PLAYBACK_SECONDS = 12; // a whole replicate, at normal speed
const GONE = 410;

const about = {}; // Every question names the run, so that no answer is about another one.
const setting = await firstAnswer("setting");
about.run = setting.run;
const picture = setting.graph && new GraphPicture($("graph"), setting);
let history = new History(setting, 0);
let mode = "live"; // or "playing" or "paused"
let time = 0;
let hasEnded = false;
let [band, boards, chosen] = [null, [], null];
let [isStale, lastFrame, hurry] = [true, 0, () => {}];

async function ask(question, query = {}) {
  const response = await fetch(`${question}?${new URLSearchParams({ ...about, ...query })}`);
  if (response.status === GONE) await startAgain();
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// The folder has been removed, or holds another run. Nothing more is done with this one.
function startAgain() {
  location.reload();
  return new Promise(() => {});
}

function sleep(milliseconds) {
  return new Promise((wake) => setTimeout(wake, milliseconds));
}

function complain(error) {
  const isGone = error instanceof TypeError;
  panels.say("status", isGone ? "swarmrig has stopped; playback still works" : error.message);
}

async function firstAnswer(question) {
  for (;;) {
    const answer = await ask(question).catch(complain);
    if (answer) return answer;
    await sleep(POLL_MS);
  }
}

// Returns how long to wait before asking again.
async function fetchNews(isFirst) {
  const asked = history;
  const news = await ask("news", { replicate: asked.replicate, first: asked.received });
  if (asked !== history) return 0;
  const shown = () => JSON.stringify([history.now, history.received, history.health]);
  const before = shown();
  const waitsAtEnd = hasEnded && mode === "paused" && time >= history.now;
  if (news.history) history.add(news.history);
  boards = news.boards;
  panels.showNews(setting, news);
  hasEnded = news.finished || Boolean(news.stopped);
  if (waitsAtEnd && !hasEnded) seek(time, "live"); // it was reported on while it was still going
  isStale ||= !hasEnded || isFirst || shown() !== before;
  if (mode === "live" && !hasEnded && news.recorded - 1 > history.replicate) {
    chooseReplicate(news.recorded - 1);
    return POLL_MS;
  }
  if (mode === "live" && hasEnded && !news.behind) seek(history.now, "paused");
  return news.behind ? 0 : hasEnded ? IDLE_MS : POLL_MS;
}

async function followNews() {
  for (let isFirst = true; ; isFirst = false) {
    const pause = document.hidden ? POLL_MS : await fetchNews(isFirst).catch(complain);
    await Promise.race([sleep(pause ?? IDLE_MS), new Promise((wake) => (hurry = wake))]);
  }
}

async function followBand() {
  for (let mayCome = true; mayCome && !band; await sleep(2 * POLL_MS)) {
    ({ band, may_come: mayCome } = await ask("band").catch(() => ({})));
    panels.showChartNote(setting, band);
    isStale = true;
  }
}

async function followRobot() {
  for (let answered = ""; ; await sleep(POLL_MS / 2)) {
    const query = { replicate: history.replicate, robot: chosen?.robot, time };
    const question = JSON.stringify([query, history.now, history.health]);
    if (!chosen || !history.health || (question === answered && chosen.health)) continue;
    const details = await ask("robot", query).catch(() => sleep(IDLE_MS));
    if (!details || chosen?.robot !== query.robot) continue;
    answered = details.behind ? "" : question;
    const isNew = !chosen.health;
    chosen = { robot: query.robot, ...details };
    showChosen();
    if (isNew) $("facts").scrollIntoView({ block: "nearest" });
  }
}

function showChosen() {
  const board = boards.find(({ robot }) => robot === chosen?.robot);
  panels.showRobot(setting, chosen, chosen && history.opinionAt(chosen.robot, time), board);
  isStale = true;
}

function chooseRobot(robot) {
  chosen = robot === null ? null : { robot };
  showChosen();
}

function chooseReplicate(replicate) {
  history = new History(setting, replicate);
  $("replicate").value = replicate + 1;
  seek(0, mode);
  hurry();
}

function seek(to, newMode) {
  [time, mode, isStale] = [to, newMode, true];
  panels.say("play", mode === "paused" ? "Play" : "Pause");
  $("live").setAttribute("aria-pressed", mode === "live");
}

function advance(seconds) {
  if (mode === "playing") {
    const speed = (Number($("speed").value) * history.now) / PLAYBACK_SECONDS;
    const next = time + seconds * speed;
    seek(Math.min(next, history.now), history.now && next >= history.now ? "paused" : mode);
  } else if (mode === "live" && time < history.now) {
    // News comes four times a second. Easing towards it turns the jumps into motion.
    const lag = history.now - time;
    seek(lag * setting.rate < 0.005 ? history.now : time + lag * Math.min(1, 3 * seconds), mode);
  }
}

// With many options, only those that have had the largest shares get a curve.
function opinionsToShow() {
  const peak = (opinion) => Math.max(0, ...history.shares.map((row) => row[opinion]));
  const peaks = Array.from({ length: setting.options + 1 }, (_, opinion) => peak(opinion));
  const held = [...peaks.keys()].filter((opinion) => opinion || peaks[0]);
  return held.sort((a, b) => peaks[b] - peaks[a]).slice(0, MOST_CURVES).sort((a, b) => a - b);
}

function draw() {
  const [shares, opinions] = [history.sharesAt(time), opinionsToShow()];
  Object.assign($("time"), { max: history.now, value: time });
  panels.say("clock", `t = ${panels.timeText(setting, time)}`);
  panels.showLegend(setting, opinions, shares);
  if (history.health) panels.showHealth(history.healthAt(time));
  picture?.draw(history, time, boards, chosen);
  drawChart($("chart"), history, time, shares, opinions, band);
}

function frame(now) {
  requestAnimationFrame(frame);
  // While the run is going, the browser too takes its time from the experiment.
  if (mode === "live" && now - lastFrame < 45) return;
  advance(Math.min((now - lastFrame) / 1000, 0.5));
  if (isStale) draw();
  [isStale, lastFrame] = [false, now];
}

$("play").onclick = () => {
  if (mode === "paused") seek(time < history.now ? time : 0, "playing");
  else seek(time, "paused");
};
$("live").onclick = () => seek(history.now, "live");
$("time").oninput = ({ target }) => {
  // The browser rounds the slider's value, and its end must not fall short of the last change.
  seek(target.valueAsNumber > history.now * (1 - 1e-9) ? history.now : target.valueAsNumber, "paused");
};
$("replicate").onchange = ({ target }) => {
  if (!target.value || !target.reportValidity()) return;
  mode = "playing";
  chooseReplicate(target.valueAsNumber - 1);
};
$("graph").onclick = ({ offsetX, offsetY }) => chooseRobot(picture.robotAt(offsetX, offsetY));
$("find").oninput = ({ target }) => {
  const robot = setting.graph.places.findIndex((_, at) => panels.nameOf(setting, at) === target.value);
  chooseRobot(robot < 0 ? null : robot);
};
new ResizeObserver(() => (isStale = true)).observe($("swarm"));
addEventListener("resize", () => (isStale = true));

panels.showSetting(setting);
panels.showChartNote(setting, null);
seek(0, "live");
requestAnimationFrame(frame);
followNews();
followBand();
followRobot();
