// The robots, where the server placed them.

import { INK, drawMark, freshPen } from "./marks.js";

const MARGIN = 26;
const MOST_LABELS = 12;

export class GraphPicture {
  #size = "";
  #points = [];
  #radius = 0;
  // Edges and marks are drawn once and then copied, which keeps thousands of robots smooth.
  #edges = document.createElement("canvas");
  #stamps = [];

  constructor(canvas, setting) {
    this.canvas = canvas;
    this.setting = setting;
  }

  robotAt(x, y) {
    const distances = this.#points.map(([px, py]) => Math.hypot(px - x, py - y));
    const least = distances.reduce((a, b) => Math.min(a, b), Infinity);
    return least <= this.#radius + 12 ? distances.indexOf(least) : null;
  }

  draw(history, time, boards, chosen) {
    if (!this.canvas.clientWidth || !this.canvas.clientHeight) return;
    this.#fit();
    const pen = freshPen(this.canvas);
    const ratio = devicePixelRatio;
    pen.save();
    pen.resetTransform();
    pen.drawImage(this.#edges, 0, 0);
    this.#points.forEach(([x, y], robot) => {
      const stamp = this.#stamp(history.opinionAt(robot, time));
      const half = stamp.width / 2;
      pen.drawImage(stamp, Math.round(x * ratio - half), Math.round(y * ratio - half));
    });
    pen.restore();
    pen.strokeStyle = pen.fillStyle = INK;
    this.#drawTroubles(pen, history, time);
    for (const board of boards) this.#drawBoard(pen, board, boards.length <= MOST_LABELS);
    if (chosen) this.#drawChosen(pen, chosen);
  }

  #fit() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const size = `${width} ${height} ${devicePixelRatio}`;
    if (size === this.#size) return;
    const { places, edges } = this.setting.graph;
    const span = (axis) => 2 * places.reduce((most, p) => Math.max(most, p[axis] - 0.5), 1e-3);
    const scale = Math.min((width - 2 * MARGIN) / span(0), (height - 2 * MARGIN) / span(1));
    this.#size = size;
    this.#stamps = [];
    this.#points = places.map(([x, y]) => [width / 2 + (x - 0.5) * scale, height / 2 - (y - 0.5) * scale]);
    const room = Math.min(scale, width, height) / Math.sqrt(places.length);
    this.#radius = Math.max(1.5, Math.min(11, 0.2 * room));
    const pen = freshPen(this.#edges, width, height);
    pen.strokeStyle = `rgb(0 0 0 / ${Math.max(0.04, Math.min(0.3, 7 / Math.sqrt(edges.length)))})`;
    for (const [from, to] of edges) this.#line(pen, from, to);
  }

  #stamp(opinion) {
    if (!this.#stamps[opinion]) {
      const half = Math.ceil(1.4 * this.#radius) + 1;
      const stamp = (this.#stamps[opinion] = document.createElement("canvas"));
      drawMark(freshPen(stamp, 2 * half, 2 * half), this.setting, opinion, half, half, this.#radius);
    }
    return this.#stamps[opinion];
  }

  #line(pen, from, to) {
    pen.beginPath();
    pen.moveTo(...this.#points[from]);
    pen.lineTo(...this.#points[to]);
    pen.stroke();
  }

  #drawTroubles(pen, history, time) {
    const arm = this.#radius;
    pen.lineWidth = Math.min(1.5, arm / 3);
    this.#points.forEach(([x, y], robot) => {
      if (!history.isTroubledAt(robot, time)) return;
      pen.beginPath();
      for (const side of [-arm, arm]) {
        pen.moveTo(x - arm, y - side);
        pen.lineTo(x + arm, y + side);
      }
      pen.stroke();
    });
  }

  #drawBoard(pen, board, isLabelled) {
    if (board.robot === null) return;
    const [x, y] = this.#points[board.robot];
    const half = 1.4 * this.#radius + 3;
    pen.lineWidth = 2;
    pen.strokeRect(x - half, y - half, 2 * half, 2 * half);
    if (!isLabelled) return;
    const label = board.id.slice(-4);
    pen.save();
    Object.assign(pen, { textAlign: "center", strokeStyle: "#fff", lineWidth: 4 });
    pen.strokeText(label, x, y + half + 13);
    pen.fillText(label, x, y + half + 13);
    pen.restore();
  }

  #drawChosen(pen, { robot, neighbours = [] }) {
    pen.lineWidth = 1;
    for (const neighbour of neighbours) this.#line(pen, robot, neighbour);
    pen.lineWidth = 2.5;
    pen.beginPath();
    pen.arc(...this.#points[robot], 1.4 * this.#radius + 6, 0, 2 * Math.PI);
    pen.stroke();
  }
}
