// Drawing of decoded shapes on a canvas, in the order and with the styles of the Cairo back end.
const QUANTA_PER_RADIAN = 4096;
const pathCache = new WeakMap();

function buildPath({ verbs, xs, ys }) {
  const path = new Path2D();
  for (let index = 0; index < verbs.length; index++) {
    const verb = verbs[index] & ~CLOSE;
    if (verb === MOVE) path.moveTo(xs[index], ys[index]);
    else if (verb === LINE) path.lineTo(xs[index], ys[index]);
    else {
      index += 2;
      path.bezierCurveTo(xs[index - 2], ys[index - 2], xs[index - 1], ys[index - 1], xs[index], ys[index]);
    }
    if (verbs[index] & CLOSE) path.closePath();
  }
  return path;
}

// Clears the canvas, and maps the frame of `view` onto it, centered and with y upward.
function beginFrame(context, view, background) {
  const { width, height } = context.canvas;
  context.reset();
  context.fillStyle = background;
  context.fillRect(0, 0, width, height);
  const scale = Math.min(width, height) / Math.min(view.width, view.height);
  context.setTransform(scale, 0, 0, -scale, width / 2, height / 2);
}

function paintShape(context, { vertices, styleIndex, x, y, angle }, library, opacity = 1) {
  const style = library.styles[styleIndex];
  if (!pathCache.has(vertices)) pathCache.set(vertices, buildPath(vertices));
  const path = pathCache.get(vertices);
  const strokePath = (color, width, strokeOpacity) => {
    if (!width) return;
    Object.assign(context, { strokeStyle: color, lineWidth: width, globalAlpha: strokeOpacity * opacity });
    context.stroke(path);
  };
  context.save();
  context.translate(x, y);
  context.rotate(angle / QUANTA_PER_RADIAN);
  if (style.hasRoundJoins) context.lineJoin = context.lineCap = "round";
  strokePath(style.haloColor, style.haloWidth, 1);
  context.globalAlpha = style.fillOpacity * opacity;
  if (style.imageIndex !== null) paintImage(context, library.images[style.imageIndex], vertices);
  else if (style.fillOpacity) {
    context.fillStyle = createFill(context, style.fillColors, vertices);
    context.fill(path);
  }
  strokePath(style.strokeColor, style.strokeWidth, style.strokeOpacity);
  context.restore();
}

// Several colors are a gradient from left to right.
function createFill(context, colors, { xs }) {
  if (colors.length === 1) return colors[0];
  const gradient = context.createLinearGradient(Math.min(...xs), 0, Math.max(...xs), 0);
  colors.forEach((color, index) => gradient.addColorStop(index / (colors.length - 1), color));
  return gradient;
}

// The vertices are a parallelogram that runs from the image's top left corner through its top right one.
function paintImage(context, image, { xs, ys }) {
  context.save();
  context.transform(xs[1] - xs[0], ys[1] - ys[0], xs[3] - xs[0], ys[3] - ys[0], xs[0], ys[0]);
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, 1, 1);
  context.restore();
}
