// The shares so far, over the ODE and the ideal model's band.

import { countUpTo } from "./history.js";
import { colour, drawMark, freshPen } from "./marks.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [42, 14, 12, 36];

export function drawChart(canvas, history, time, shares, opinions, band) {
  const { setting } = history;
  const { clientWidth: width, clientHeight: height } = canvas;
  const end = lastTime(history);
  const x = (at) => LEFT + (at / end) * (width - LEFT - RIGHT);
  const y = (share) => TOP + (1 - share) * (height - TOP - BOTTOM);
  const curve = (times, rows, opinion) => rows.map((row, at) => [x(times[at]), y(row[opinion])]);
  const pen = freshPen(canvas);
  drawAxes(pen, x, y, end);
  pen.save();
  pen.beginPath();
  pen.rect(LEFT, 0, x(end) - LEFT, height);
  pen.clip();
  const past = history.shares.slice(0, countUpTo(setting.times, time));
  pen.globalAlpha = Math.min(0.14, 0.3 / opinions.length); // the bands may all overlap
  for (const opinion of band ? opinions : []) {
    const [low, high] = [band.low, band.high].map((rows) => curve(band.times, rows, opinion));
    pen.fillStyle = colour(setting, opinion);
    trace(pen, [...low, ...high.reverse()]);
    pen.fill();
  }
  pen.globalAlpha = 1;
  for (const opinion of opinions) {
    pen.strokeStyle = colour(setting, opinion);
    if (setting.ode) stroke(pen, curve(setting.times, setting.ode, opinion), 1.2, [5, 4]);
    stroke(pen, [...curve(setting.times, past, opinion), [x(time), y(shares[opinion])]], 2.4);
  }
  pen.restore();
  for (const opinion of opinions) drawMark(pen, setting, opinion, x(time), y(shares[opinion]), 5.5);
}

// A far horizon would squeeze the action into a corner, so the axis doubles as the run needs it.
function lastTime({ setting, now }) {
  const first = 40 / setting.rate;
  return Math.min(setting.times.at(-1), first * 2 ** Math.max(0, Math.ceil(Math.log2(now / first))));
}

function drawAxes(pen, x, y, end) {
  Object.assign(pen, { fillStyle: "#595959", strokeStyle: "#e6e6e6", textAlign: "right" });
  for (const share of [0, 0.25, 0.5, 0.75, 1]) {
    stroke(pen, [[x(0), y(share)], [x(end), y(share)]], 1);
    pen.fillText(`${100 * share}%`, LEFT - 8, y(share) + 4);
  }
  const decade = 10 ** Math.floor(Math.log10(end / 6));
  const step = decade * [1, 2, 5, 10].find((size) => size * decade >= end / 6.01);
  pen.textAlign = "center";
  for (let tick = 0; tick * step <= end * 1.001; tick++) {
    pen.fillText(Number((tick * step).toPrecision(6)), x(tick * step), y(0) + 18);
  }
  pen.fillText("Model time (s)", x(end / 2), y(0) + 33);
}

function trace(pen, points) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
}

function stroke(pen, points, width, dashes = []) {
  trace(pen, points);
  pen.lineWidth = width;
  pen.setLineDash(dashes);
  pen.stroke();
}
