// The page's state and controls. A stop is one combination of the sliders' values.
const getElement = (id) => document.getElementById(id);
const settings = JSON.parse(getElement("settings").textContent);
const context = getElement("canvas").getContext("2d");
const [GHOST_SAME_TIME, GHOST_LAST_FRAME] = [1, 2];
const GHOST_OPACITY = 0.3;
const MAX_TALL_WIDTH = 620; // CSS pixels of the figure, below which the text of the wide view is too small

const state = {
  problem: null,
  valueIndices: [], // of each slider
  ghostStopIndex: null,
  settledStopIndex: null, // the last valid stop at which a slider was released
  scene: null, // the decoded stop on screen, or null while a message replaces it
  position: 0, // in frames; it is fractional only during playback
  time: 0, // s, which a change of the stop keeps; Infinity is the end of any run
  isPlaying: false,
  isLoading: true,
};
let lastRequestId = 0;
let animationId = 0;

function createElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const computeStopIndex = (valueIndices) =>
  valueIndices.reduce((sum, index, slider) => sum * state.problem.sliders[slider].values.length + index, 0);
const getLastFrame = (stop) => stop.times.length - 1;

// Returns the position in frames of `time` (s) in the run of `stop`.
function findPosition({ times }, time) {
  const next = times.findIndex((frameTime) => frameTime > time);
  return next < 0 ? times.length - 1 : next - 1 + (time - times[next - 1]) / (times[next] - times[next - 1]);
}

// Across an event, the earlier frame is held, as the motion is not smooth there.
function getFraction(stop, position) {
  return stop.eventFrames.includes(Math.floor(position)) ? 0 : position % 1;
}

function selectView() {
  const { wide, tall } = state.problem.views;
  const { clientWidth, clientHeight } = getElement("figure");
  return tall && clientWidth < MAX_TALL_WIDTH && (innerWidth < innerHeight || clientWidth < clientHeight)
    ? tall
    : wide;
}

async function loadScene() {
  const view = selectView();
  const stopIndex = computeStopIndex(state.valueIndices);
  const { stops } = state.problem;
  const ghostStopIndex = state.ghostStopIndex === stopIndex ? null : state.ghostStopIndex;
  if (stops[stopIndex].reason) return { view, stop: stops[stopIndex] };
  const library = await (view.library ??= decodeLibrary(view));
  const loadTracks = (index) => {
    const text = getElement(`run-${state.problem.index}-${view.name}-${index}`).textContent;
    return view.cachedRuns?.get(index) ?? decodeRun(text, library);
  };
  const runs = new Map([stopIndex, ghostStopIndex ?? stopIndex].map((index) => [index, null]));
  for (const index of runs.keys()) runs.set(index, loadTracks(index));
  view.cachedRuns = runs;
  const ghost = ghostStopIndex === null ? null : { stop: stops[ghostStopIndex], tracks: await runs.get(ghostStopIndex) };
  return { view, library, stop: stops[stopIndex], tracks: await runs.get(stopIndex), ghost };
}

// The words, the numbers and the figure of a stop appear together.
async function showStop() {
  const requestId = ++lastRequestId;
  state.isLoading = true;
  const scene = await loadScene().catch(() => ({ stop: { reason: settings.damagedMessage } }));
  if (requestId !== lastRequestId) return;
  const { stop, view } = scene;
  state.scene = stop.reason ? null : scene;
  getElement("message").textContent = stop.reason ?? "";
  getElement("canvas").hidden = getElement("playback").inert = Boolean(stop.reason);
  // These strings are markup that text/markup.py has escaped.
  getElement("answers").innerHTML = stop.answers ?? "";
  for (const id of ["title", "statement"]) {
    // A disabled stop has no text. Text with another stop's numbers is made invisible, to keep the layout.
    if (!stop.reason) getElement(id).innerHTML = stop[id];
    const isStale = stop.reason && new Set(state.problem.stops.map((other) => other[id]).filter(Boolean)).size > 1;
    getElement(id).style.visibility = isStale ? "hidden" : "";
  }
  if (view) document.body.style.setProperty("--aspect-ratio", view.width / view.height);
  if (stop.reason) setPlaying(false);
  else {
    getElement("canvas").ariaLabel = stop.description;
    getElement("time").max = getLastFrame(stop);
    const position = findPosition(stop, state.time);
    state.position = state.isPlaying ? position : Math.round(position);
    resizeCanvas();
    drawFrame();
  }
  state.isLoading = false;
}

function resizeCanvas() {
  const { view } = state.scene;
  const { canvas } = context;
  const { clientWidth, clientHeight } = getElement("figure");
  const scale = Math.min(clientWidth / view.width, clientHeight / view.height) * devicePixelRatio;
  for (const side of ["width", "height"]) {
    const pixelCount = Math.max(Math.round(view[side] * scale), 1);
    if (canvas[side] !== pixelCount) canvas[side] = pixelCount;
    canvas.style[side] = `${pixelCount / devicePixelRatio}px`;
  }
}

function drawGhost({ stop, tracks }, library, time) {
  const position = findPosition(stop, time);
  for (const track of tracks) {
    const shape =
      track.ghostRole === GHOST_SAME_TIME
        ? track.getShape(Math.floor(position), getFraction(stop, position))
        : track.ghostRole === GHOST_LAST_FRAME && track.getShape(getLastFrame(stop), 0);
    if (shape) paintShape(context, shape, library, GHOST_OPACITY);
  }
}

function computeTime({ times }, position) {
  const frame = Math.floor(position);
  return interpolateValue(times[frame], times[frame + 1] ?? times[frame], position % 1);
}

function drawFrame() {
  const { view, library, stop, tracks, ghost } = state.scene;
  const [frame, fraction] = [Math.floor(state.position), getFraction(stop, state.position)];
  beginFrame(context, view, state.problem.colors.background);
  // The ghost lies above the grid, and below the ground and the bodies.
  const ghostLayer = ghost && getElement("ghost").checked ? tracks.findIndex((track) => track.ghostRole) : -1;
  tracks.forEach((track, index) => {
    if (index === ghostLayer) drawGhost(ghost, library, computeTime(stop, frame + fraction));
    const shape = track.getShape(frame, fraction);
    if (shape) paintShape(context, shape, library);
  });
  getElement("time").value = frame;
  getElement("time").ariaValueText = getElement("time-text").textContent = stop.timeTexts[frame];
}

function seekPosition(position) {
  if (!state.scene) return;
  const lastFrame = getLastFrame(state.scene.stop);
  state.position = Math.min(position, lastFrame);
  state.time = position >= lastFrame ? Infinity : computeTime(state.scene.stop, position);
  drawFrame();
}

function setPlaying(isPlaying) {
  cancelAnimationFrame(animationId);
  state.isPlaying = isPlaying &&= Boolean(state.scene) && !state.problem.isStatic;
  getElement("play").ariaPressed = isPlaying;
  if (!state.scene) return;
  // A paused figure is always a frame of the solver, and never an interpolation.
  if (!isPlaying) return state.position % 1 && seekPosition(Math.floor(state.position));
  if (state.position >= getLastFrame(state.scene.stop)) seekPosition(0);
  let lastTimestamp;
  animationId = requestAnimationFrame(function advanceFrame(timestamp) {
    const elapsedSeconds = Math.min((timestamp - (lastTimestamp ?? timestamp)) / 1000, 0.2);
    lastTimestamp = timestamp;
    if (!state.isLoading) seekPosition(state.position + elapsedSeconds * state.scene.stop.frameRate);
    if (state.time === Infinity) setPlaying(false);
    else animationId = requestAnimationFrame(advanceFrame);
  });
}

// Shows each slider's value, and marks the values that are disabled with the others as they are.
function updateSliders() {
  state.problem.sliders.forEach(({ values, input, output, ticks }, slider) => {
    input.value = state.valueIndices[slider];
    input.ariaValueText = output.textContent = values[state.valueIndices[slider]];
    ticks.forEach((tick, index) => {
      const { reason } = state.problem.stops[computeStopIndex(state.valueIndices.with(slider, index))];
      tick.classList.toggle("disabled", Boolean(reason));
    });
  });
}

function setSliderValue(slider, valueIndex) {
  state.valueIndices[slider] = valueIndex;
  state.ghostStopIndex = state.settledStopIndex;
  updateSliders();
  return showStop();
}

function settleSliders() {
  const stopIndex = computeStopIndex(state.valueIndices);
  if (!state.problem.stops[stopIndex].reason) state.settledStopIndex = stopIndex;
}

function createSliderRow(slider, sliderIndex) {
  const id = `slider-${sliderIndex}`;
  slider.input = createElement("input", { id, type: "range", max: slider.values.length - 1, ariaLabel: slider.name });
  slider.input.oninput = () => setSliderValue(sliderIndex, slider.input.valueAsNumber);
  slider.input.onchange = settleSliders;
  slider.output = createElement("output", { ariaHidden: true });
  slider.output.dataset.longest = slider.values.reduce((longest, text) => (text.length > longest.length ? text : longest));
  slider.ticks = slider.values.map(() => createElement("i"));
  const ticks = createElement("div", { className: "ticks" }, ...slider.ticks);
  return [
    createElement("label", { htmlFor: id, innerHTML: slider.label }),
    createElement("div", { className: "slider" }, slider.input, ticks),
    slider.output,
  ];
}

async function openProblem(index) {
  setPlaying(false);
  const requestId = ++lastRequestId;
  state.isLoading = true;
  const bytes = await decompressBase64(getElement(`problem-${index}`).textContent);
  if (requestId !== lastRequestId) return;
  const problem = { ...JSON.parse(new TextDecoder().decode(bytes)), index };
  Object.assign(state, { problem, valueIndices: [...problem.initialIndices], ghostStopIndex: null, scene: null, time: 0 });
  const { style } = document.documentElement;
  for (const [role, color] of Object.entries(problem.colors)) style.setProperty(`--${role}`, color);
  style.colorScheme = problem.colorScheme;
  getElement("problem").value = index;
  getElement("playback").hidden = problem.isStatic;
  getElement("answers").hidden = !problem.stops.some((stop) => stop.answers);
  getElement("sliders").replaceChildren(...problem.sliders.flatMap(createSliderRow));
  settleSliders();
  updateSliders();
  await showStop();
  setPlaying(!settings.isSlide && !matchMedia("(prefers-reduced-motion)").matches);
}

// A deck relays each change to the same slide in its other window.
function synchronizeWithDeck() {
  const publishState = () => {
    const { valueIndices, ghostStopIndex, settledStopIndex, time, isPlaying } = state;
    const hasGhost = getElement("ghost").checked;
    const sliderState = { valueIndices, ghostStopIndex, settledStopIndex, time };
    parent.postMessage({ sliderState, isPlaying, hasGhost }, "*");
  };
  for (const type of ["input", "change", "click", "keydown"]) addEventListener(type, publishState);
  addEventListener("message", async ({ data: { sliderState, isPlaying, hasGhost } }) => {
    if (!sliderState || !state.problem) return;
    setPlaying(false);
    Object.assign(state, sliderState);
    getElement("ghost").checked = hasGhost;
    updateSliders();
    await showStop();
    setPlaying(isPlaying);
  });
}

// Returns whether the focused control has its own use for `key`.
function isControlKey({ key, target }) {
  if (target.type === "range") return /^(Arrow|Home|End)/.test(key);
  return target.matches("select") || (target.matches("button, input") && [" ", "Enter"].includes(key));
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || isControlKey(event)) return;
  const key = event.key.toLowerCase();
  if (key === "k" || (key === " " && (!settings.isSlide || event.target.type))) setPlaying(!state.isPlaying);
  else if (key === "r") (seekPosition(0), setPlaying(true));
  // A presentation remote must still turn the slide while a slider has the focus.
  else if (settings.isSlide && key !== "tab") parent.postMessage({ deckKey: key, isRepeat: event.repeat }, "*");
  else return;
  event.preventDefault();
});
getElement("play").onclick = getElement("canvas").onclick = () => setPlaying(!state.isPlaying);
getElement("time").oninput = ({ target: { valueAsNumber } }) => (setPlaying(false), seekPosition(valueAsNumber));
getElement("ghost").onchange = () => state.scene && drawFrame();
getElement("problem").append(...settings.problemTitles.map((title, index) => new Option(title, index)));
getElement("problem").hidden = settings.problemTitles.length < 2;
getElement("problem").onchange = ({ target }) => openProblem(Number(target.value));
new ResizeObserver(() => {
  if (!state.scene || state.isLoading) return;
  if (selectView() !== state.scene.view) return showStop();
  resizeCanvas();
  drawFrame();
}).observe(getElement("figure"));
if (settings.isSlide) synchronizeWithDeck();
openProblem(0);
