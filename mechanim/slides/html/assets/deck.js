// The deck's navigation state, and its keyboard and pointer input.
const QUESTION_DEBOUNCE_MS = 600; // "next" is ignored for this long after a question appears
const deckState = { index: -1, step: 0, isBlank: false };
let lastRequestId = 0;
let questionShownTime = 0; // ms, from performance.now()
let isLoading = false;
let isSeekToEndPending = false;
let problemNumberInput = ""; // the digits typed so far
let toolbarTimer = 0;

const createCommandButton = (id, label, shortcutHint, command) =>
  createElement(
    "button",
    { id, title: shortcutHint, onclick: () => dispatchCommand(command) },
    translations[label],
  );
const controls = createElement("div", { id: "controls", className: "bar" });
const player = new Player(getElement("video-container"), controls, translations);
const hasVideo = () => Boolean(getVideoPoster(deckState.index)) && !isLoading && Boolean(player.video);
const isAtEnd = () => !hasVideo() || player.frame === player.frameCount - 1;
const getPlaybackState = () => ({
  ...deckState,
  frame: hasVideo() ? player.frame : 0,
  isPlaying: hasVideo() && !player.video.paused,
});

function showTemporaryStatus(text) {
  getElement("status").textContent = text;
  setTimeout(
    () => getElement("status").textContent === text && (getElement("status").textContent = ""),
    4000,
  );
}

async function goToSlide(index, { step = 0, frame = 0, isPlaying = true } = {}) {
  if (!slides[index]) return;
  const requestId = ++lastRequestId;
  const poster = getVideoPoster(index);
  Object.assign(deckState, { index, step: Math.min(step, getStepCount(index) - 1) });
  [isLoading, isSeekToEndPending] = [true, false];
  player.cancelLoad();
  player.video?.pause();
  updateSlideInfo();
  const { clone, imagesLoaded } = cloneSlide(index, deckState.step);
  const mountSlide = () => {
    getElement("current-slide").replaceChildren(clone);
    getElement("viewer").style.background = clone.style.getPropertyValue("--slide-background");
    getElement("problem-label").textContent = formatProblemLabel(index);
    getElement("problem-label").style.color = clone.style.getPropertyValue("--reason");
    if (isReflowed()) reflowSlide(clone, deckState.step);
    else shrinkToFit(clone);
  };
  const showWithoutMedia = (message) =>
    requestId === lastRequestId &&
    (mountSlide(), player.removeVideo(), (getElement("status").textContent = message));
  const loadingTimer = setTimeout(showWithoutMedia, 400, translations["Loading…"]);
  try {
    await imagesLoaded;
    const video = poster && (await waitForMedia(poster.dataset.video));
    if (requestId !== lastRequestId) return;
    if (poster) {
      const frameRate = Number(poster.dataset.frameRate);
      const playbackOptions = { startTime: frame && (frame + 0.5) / frameRate, isPlaying };
      if (
        !(await player.loadVideo(video, {
          frameCount: Number(poster.dataset.frameCount),
          frameRate,
          description: poster.alt,
          ...playbackOptions,
        }))
      )
        return;
    } else player.removeVideo();
    mountSlide();
    getElement("status").textContent = "";
  } catch (error) {
    showWithoutMedia(error.message);
  } finally {
    clearTimeout(loadingTimer);
  }
  if (requestId !== lastRequestId) return;
  [isLoading, questionShownTime] = [false, performance.now()];
  if (isSeekToEndPending) player.seek(Infinity);
  publishState();
}

function updateSlideInfo() {
  const { index, step } = deckState;
  getElement("slide-counter").textContent = `${index + 1} / ${slides.length}`;
  controls.inert = !getVideoPoster(index);
  const description =
    slides[index].querySelectorAll(".step")[step]?.textContent ?? slides[index].querySelector("img")?.alt;
  getElement("live-region").textContent = `${slides[index].getAttribute("aria-label")}. ${description ?? ""}`;
  if (isPresenter) updatePresenterPanel(index, step);
}

// The URL hash holds the slide and its step or frame, so that a reload restores the position.
// Safari throws after 100 calls of replaceState in 30 s.
const URL_UPDATE_INTERVAL_MS = 400;
let urlUpdateTimer = 0;
function updateUrlHash() {
  if (urlUpdateTimer || isLoading) return;
  const position = deckState.step || getPlaybackState().frame;
  const hash = `#${deckState.index + 1}${position ? `.${position}` : ""}`;
  if (hash === location.hash) return;
  history.replaceState(null, "", hash);
  urlUpdateTimer = setTimeout(() => ((urlUpdateTimer = 0), updateUrlHash()), URL_UPDATE_INTERVAL_MS);
}

let lastPublishTime = 0;
// Writes the state to the URL hash, and posts it to the presenter window.
function publishState() {
  if (isPresenter || isLoading) return;
  updateUrlHash();
  const state = getPlaybackState();
  // The presenter window plays its own video.
  if (state.isPlaying && performance.now() - lastPublishTime < 400) return;
  lastPublishTime = performance.now();
  presenterWindow?.postMessage(state, "*");
}

function goToUrlHash() {
  const [slideNumber, position] = location.hash
    .slice(1)
    .split(".")
    .map((text) => Math.max(parseInt(text) || 0, 0));
  goToSlide(Math.min(Math.max(slideNumber, 1), slides.length) - 1, {
    step: position ?? 0,
    frame: position ?? 0,
    isPlaying: false,
  });
}

function setBlank(isBlank) {
  deckState.isBlank = isBlank;
  getElement("blank").hidden = !isBlank;
  document.body.classList.toggle("is-blank", isBlank);
}

const commands = {
  next() {
    if (isLoading && (getVideoPoster(deckState.index) || "question" in slides[deckState.index].dataset))
      return (isSeekToEndPending = Boolean(getVideoPoster(deckState.index)));
    if (!isAtEnd()) return player.video.paused ? player.play() : player.seek(Infinity);
    if (
      "question" in slides[deckState.index].dataset &&
      performance.now() - questionShownTime < QUESTION_DEBOUNCE_MS
    )
      return;
    if (deckState.step + 1 < getStepCount(deckState.index))
      goToSlide(deckState.index, { step: deckState.step + 1 });
    else goToSlide(deckState.index + 1);
  },
  previous() {
    if (deckState.step > 0) goToSlide(deckState.index, { step: deckState.step - 1 });
    // The previous slide's question is on its last frame.
    else goToSlide(deckState.index - 1, { step: Infinity, frame: Infinity, isPlaying: false });
  },
  goTo: (index) => goToSlide(index, { isPlaying: false }),
  blank() {
    setBlank(!deckState.isBlank);
    player.video?.pause();
  },
  player: ([action, value]) =>
    hasVideo() &&
    ["togglePlayback", "replay", "stepFrames", "seek"].includes(action) &&
    player[action](value),
};

function executeCommand(command, value) {
  if (deckState.isBlank)
    setBlank(false); // a command only ends the blank screen
  else if (Object.hasOwn(commands, command)) commands[command](value);
}

function dispatchCommand(command, value) {
  if (command === "overview") openOverview(deckState.index, (index) => dispatchCommand("goTo", index));
  else if (command === "presenter") openPresenter();
  else if (command === "fullscreen") toggleFullScreen();
  else if (isPresenter && opener && !opener.closed) opener.postMessage({ command, value }, "*");
  else executeCommand(command, value);
}

function synchronizeState(state) {
  setBlank(state.isBlank);
  if (state.index !== deckState.index || state.step !== deckState.step) return goToSlide(state.index, state);
  if (!hasVideo()) return;
  if (Math.abs(state.frame - player.frame) > (state.isPlaying ? player.frameRate / 3 : 0))
    player.seek(state.frame);
  if (state.isPlaying && !isAtEnd()) player.play();
  else if (!state.isPlaying) player.video.pause();
}

function toggleFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else document.documentElement.requestFullscreen?.();
}

// In full screen, the toolbar appears when the pointer nears the bottom edge, and the slide shrinks to fit.
function setToolbarVisible(isVisible) {
  document.body.classList.toggle("has-toolbar", isVisible);
  clearTimeout(toolbarTimer);
  if (isVisible) toolbarTimer = setTimeout(setToolbarVisible, 2500, false);
}

const hasNotes = slides.some((slide) => slide.querySelector("template.notes"));
const keysByCommand = {
  next: ["arrowright", "arrowdown", "pagedown", " ", "enter"],
  previous: ["arrowleft", "arrowup", "pageup", "backspace"],
  blank: ["b", "."],
  overview: ["o", "escape"],
  presenter: isPresenter ? [] : ["n", "s"],
  fullscreen: ["f", "f5"], // presentation remotes send F5 to start a slide show
};

// Goes to the first slide of problem `number`, which shows no answer.
function goToProblem(number) {
  const index = slides.findIndex((slide) => Number(slide.dataset.problem) === number);
  if (index < 0) showTemporaryStatus(`${translations.Problem} ${number}?`);
  else dispatchCommand("goTo", index);
}

// Returns whether `key` was handled.
function handleKey(key, isRepeat) {
  const command = Object.keys(keysByCommand).find((name) => keysByCommand[name].includes(key));
  const problemNumber = problemNumberInput;
  if (key === "shift") return false; // some keyboard layouts need it for digits
  problemNumberInput = /^\d$/.test(key) ? problemNumber + key : "";
  if (problemNumber || problemNumberInput)
    getElement("status").textContent = problemNumberInput && `${translations.Problem} ${problemNumberInput} ↵`;
  if (problemNumber && key === "enter") goToProblem(Number(problemNumber));
  else if (problemNumber && ["escape", "backspace"].includes(key)) return true;
  else if (command) isRepeat || dispatchCommand(command);
  else if (key === "home" || key === "end") dispatchCommand("goTo", key === "home" ? 0 : slides.length - 1);
  else if (Object.hasOwn(player.keyBindings, key)) player.keyBindings[key]();
  else return Boolean(problemNumberInput);
  return true;
}

addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const activatesButton = event.target.tagName === "BUTTON" && [" ", "enter"].includes(key) && !problemNumberInput;
  if (event.ctrlKey || event.metaKey || event.altKey || (activatesButton && !event.repeat)) return;
  if (/^\d$/.test(key)) getElement("overview").close();
  if (getElement("overview").open && ["o", "pagedown", "pageup"].includes(key))
    (event.preventDefault(), getElement("overview").close());
  else if (getElement("overview").open ? moveOverviewFocus(key) : handleKey(key, event.repeat))
    event.preventDefault();
});

let pointerDownEvent = null;
getElement("viewer").onpointerdown = (event) =>
  (pointerDownEvent = event.isPrimary && event.button === 0 && !isZoomed() ? event : null);
getElement("viewer").onpointercancel = () => (pointerDownEvent = null);
getElement("viewer").onpointerup = (event) => {
  if (!pointerDownEvent) return;
  const [deltaX, deltaY] = [
    event.clientX - pointerDownEvent.clientX,
    event.clientY - pointerDownEvent.clientY,
  ];
  pointerDownEvent = null;
  if (Math.hypot(deltaX, deltaY) < 30) dispatchCommand("next");
  else if (Math.abs(deltaX) > Math.abs(deltaY)) dispatchCommand(deltaX < 0 ? "next" : "previous");
  else setToolbarVisible(deltaY < 0);
};
addEventListener(
  "pointermove",
  (event) =>
    event.clientY > innerHeight - 60 && (event.movementX || event.movementY) && setToolbarVisible(true),
);
// Remove the focus after a mouse click, so that Space advances and does not activate the button again.
addEventListener(
  "click",
  (event) => event.detail && !getElement("overview").open && document.activeElement.blur(),
);
addEventListener(
  "fullscreenchange",
  () => (
    document.body.classList.toggle("is-fullscreen", Boolean(document.fullscreenElement)),
    setToolbarVisible(false)
  ),
);
getElement("blank").onclick = () => dispatchCommand("blank");
getElement("overview").onclose = () => document.activeElement.blur();
getElement("toolbar").append(
  createCommandButton("previous", "Back", "← Page Up", "previous"),
  createElement("span", { id: "slide-counter" }),
  createCommandButton("next", "Next", "→ Page Down, Space", "next"),
  controls,
  createCommandButton("show-overview", "Overview", "O", "overview"),
  isPresenter
    ? createCommandButton("show-blank", "Blank", "B", "blank")
    : hasNotes
      ? createCommandButton("show-presenter", "Presenter", "S", "presenter")
      : "",
  createCommandButton("full-screen", "Full screen", "F", "fullscreen"),
);
player.dispatchAction = (...action) => dispatchCommand("player", action);
let lastFrame = -1;
player.onFrame = (frame) => {
  if (frame !== lastFrame && frame === player.frameCount - 1) questionShownTime = performance.now();
  lastFrame = frame;
  publishState();
};
initializeReflow(() => goToSlide(deckState.index, getPlaybackState()));
if (isPresenter) {
  initializePresenter(synchronizeState);
  goToSlide(0, { isPlaying: false });
} else {
  listenToPresenter(executeCommand, getPlaybackState);
  addEventListener("hashchange", goToUrlHash);
  goToUrlHash();
}
