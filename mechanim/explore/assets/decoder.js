// Decoding of the library and of a run's tracks, which encoding/ writes. Lengths are in quanta.
const [MOVE, LINE, CURVE, CLOSE] = [0, 1, 2, 4];
const RIGID_TRACK = 0;
const HIDDEN_OUTLINE = -1;

function decodeBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  return bytes;
}

async function decompressBase64(text) {
  const { readable, writable } = new DecompressionStream("deflate");
  const writer = writable.getWriter();
  // An invalid stream also rejects the reading side, which reports it.
  writer.write(decodeBase64(text)).catch(() => {});
  writer.close().catch(() => {});
  return new Uint8Array(await new Response(readable).arrayBuffer());
}

// A cursor over zigzag LEB128 integers.
class IntegerReader {
  #values;
  #position = 0;

  constructor(bytes) {
    const values = new Int32Array(bytes.length);
    let count = 0;
    for (let index = 0, value = 0, shift = 0; index < bytes.length; index++) {
      value |= (bytes[index] & 0x7f) << shift;
      shift += 7;
      if (bytes[index] >= 0x80) continue;
      values[count++] = (value >>> 1) ^ -(value & 1);
      value = shift = 0;
    }
    this.#values = values.subarray(0, count);
  }

  get hasValues() {
    return this.#position < this.#values.length;
  }

  readValue() {
    return this.#values[this.#position++];
  }

  // Reads `count` finite differences of the given `order`, and returns the original values.
  readArray(count, order = 0) {
    const values = this.#values.subarray(this.#position, (this.#position += count));
    for (let pass = 0; pass < order; pass++) accumulateValues(values);
    return values;
  }
}

function accumulateValues(values) {
  for (let index = 1; index < values.length; index++) values[index] += values[index - 1];
  return values;
}

async function decodeLibrary({ contours, styles, images }) {
  const reader = new IntegerReader(await decompressBase64(contours));
  const library = { styles, contours: [] };
  while (reader.hasValues) {
    const count = reader.readValue();
    library.contours.push({
      verbs: reader.readArray(count),
      xs: reader.readArray(count, 1),
      ys: reader.readArray(count, 1),
    });
  }
  library.images = await Promise.all(images.map((text) => createImageBitmap(new Blob([decodeBase64(text)]))));
  return library;
}

// Returns the run's tracks. Each has a `ghostRole`, and a method `getShape(frame, fraction)`.
async function decodeRun(text, library) {
  const reader = new IntegerReader(await decompressBase64(text));
  const outlines = Array.from({ length: reader.readValue() }, () => new Outline(reader, library));
  const tracks = [];
  while (reader.hasValues) {
    const ghostRole = reader.readValue();
    const track = reader.readValue() === RIGID_TRACK ? new RigidTrack(reader, outlines) : new MorphTrack(reader);
    tracks.push(Object.assign(track, { ghostRole }));
  }
  return tracks;
}

// Contours of the library at their positions. They are concatenated on first use.
class Outline {
  #contours;
  #xs;
  #ys;
  #vertices;

  constructor(reader, library) {
    const count = reader.readValue();
    this.#contours = Array.from(reader.readArray(count, 1), (index) => library.contours[index]);
    [this.#xs, this.#ys] = [reader.readArray(count, 1), reader.readArray(count, 1)];
  }

  get vertices() {
    if (this.#vertices) return this.#vertices;
    const [verbs, xs, ys] = [[], [], []];
    this.#contours.forEach((contour, contourIndex) =>
      contour.verbs.forEach((verb, index) => {
        verbs.push(verb);
        xs.push(contour.xs[index] + this.#xs[contourIndex]);
        ys.push(contour.ys[index] + this.#ys[contourIndex]);
      }),
    );
    return (this.#vertices = { verbs, xs, ys });
  }
}

const interpolateValue = (start, end, fraction) => start + (end - start) * fraction;

// Between two frames, only the placement is interpolated. A number keeps the glyphs of the earlier frame.
class RigidTrack {
  constructor(reader, outlines) {
    const rowCount = reader.readValue();
    this.outlines = outlines;
    [this.styleIndices, this.outlineIndices] = [1, 1].map((order) => reader.readArray(rowCount, order));
    this.placements = [2, 2, 2].map((order) => reader.readArray(rowCount, order));
  }

  getShape(frame, fraction) {
    const row = Math.min(frame, this.styleIndices.length - 1);
    if (this.outlineIndices[row] === HIDDEN_OUTLINE) return null;
    const nextRow = row + ((this.outlineIndices[row + 1] ?? HIDDEN_OUTLINE) !== HIDDEN_OUTLINE);
    const [x, y, angle] = this.placements.map((values) => interpolateValue(values[row], values[nextRow], fraction));
    const { vertices } = this.outlines[this.outlineIndices[row]];
    return { vertices, styleIndex: this.styleIndices[row], x, y, angle };
  }
}

class MorphTrack {
  #columns; // the verbs, the steps in x and the steps in y of all frames
  #counts;
  #starts = [0];

  constructor(reader) {
    const rowCount = reader.readValue();
    this.styleIndices = reader.readArray(rowCount, 1);
    const [counts, starts] = [(this.#counts = reader.readArray(rowCount, 1)), this.#starts];
    for (const count of counts) starts.push(starts.at(-1) + count);
    this.#columns = [0, 1, 2].map(() => reader.readArray(starts.at(-1)));
    for (const values of this.#columns)
      for (let row = 1; row < rowCount; row++) {
        const [offset, end] = [counts[row - 1], starts[row] + Math.min(counts[row - 1], counts[row])];
        for (let index = starts[row]; index < end; index++) values[index] += values[index - offset];
      }
  }

  getShape(frame, fraction) {
    if (!this.#counts[frame]) return null;
    let vertices = this.#getVertices(frame);
    if (fraction && this.#counts[frame + 1])
      vertices = interpolateVertices(vertices, this.#getVertices(frame + 1), fraction);
    return { vertices, styleIndex: this.styleIndices[frame], x: 0, y: 0, angle: 0 };
  }

  #getVertices(row) {
    const [verbs, xs, ys] = this.#columns.map((values) => values.slice(this.#starts[row], this.#starts[row + 1]));
    return { verbs, xs: accumulateValues(xs), ys: accumulateValues(ys) };
  }
}

// Blends paths of the same structure, and extends a growing trail. Any other path keeps its `start`.
function interpolateVertices(start, end, fraction) {
  const count = start.verbs.length;
  if (count > end.verbs.length || start.verbs.some((verb, index) => verb !== end.verbs[index])) return start;
  if (count === end.verbs.length) {
    const [xs, ys] = ["xs", "ys"].map((axis) =>
      Array.from(start[axis], (value, index) => interpolateValue(value, end[axis][index], fraction)),
    );
    return { verbs: start.verbs, xs, ys };
  }
  const isExtended =
    end.verbs.subarray(count).every((verb) => verb === LINE) &&
    start.xs.subarray(0, -1).every((x, index) => x === end.xs[index] && start.ys[index] === end.ys[index]);
  if (!isExtended) return start;
  const position = interpolateValue(count - 1, end.verbs.length - 1, fraction);
  const lastIndex = Math.floor(position);
  const [xs, ys] = [end.xs, end.ys].map((values) => [
    ...values.subarray(0, lastIndex + 1),
    interpolateValue(values[lastIndex], values[lastIndex + 1], position - lastIndex),
  ]);
  return { verbs: end.verbs.subarray(0, lastIndex + 2), xs, ys };
}
