// Each opinion has a shape as well as a colour, so that no reader depends on colour alone.

export const INK = "#1c1c1c";

// Corners, turn and size of a regular polygon. Five shapes and six colours give 30 pairs.
const SHAPES = [null, [3, 0, 1.35], [4, 0.5, 1.2], [4, 0, 1.25], [3, 0.5, 1.35]];

export function colour(setting, opinion) {
  const [undecided, ...options] = setting.colours;
  return opinion ? options[(opinion - 1) % options.length] : undecided;
}

export function drawMark(pen, setting, opinion, x, y, radius) {
  const shape = opinion && SHAPES[(opinion - 1) % SHAPES.length];
  pen.beginPath();
  if (shape) {
    const [corners, turn, size] = shape;
    for (let corner = 0; corner < corners; corner++) {
      const angle = (2 * Math.PI * (corner + turn)) / corners;
      pen.lineTo(x + size * radius * Math.sin(angle), y - size * radius * Math.cos(angle));
    }
  } else {
    pen.arc(x, y, opinion ? radius : 0.75 * radius, 0, 2 * Math.PI);
  }
  pen.fillStyle = opinion ? colour(setting, opinion) : "#fff";
  pen.fill();
  if (!opinion) {
    pen.strokeStyle = colour(setting, 0);
    pen.lineWidth = Math.min(1.5, radius / 3);
    pen.stroke();
  }
}

// Clears a canvas, gives it the screen's resolution, and lets us draw in CSS pixels.
export function freshPen(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const [across, down] = [width, height].map((size) => Math.ceil(size * devicePixelRatio));
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
  }
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.font = "12px system-ui, sans-serif";
  return pen;
}
