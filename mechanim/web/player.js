// A video player with frame-accurate scrubbing and stepping, shared by the HTML deck and the preview.
"use strict";

const getElement = (id) => document.getElementById(id);
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function createElement(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children);
  return element;
}

function createBlobUrl(base64, type = "video/mp4") {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return URL.createObjectURL(new Blob([bytes], { type }));
}

const ICONS = {
  play: "M7 4v16l13-8z",
  pause: "M6 4h4v16H6zM14 4h4v16h-4z",
  back: "M5 5h3v14H5zM20 5v14L9 12z",
  forward: "M16 5h3v14h-3zM4 5v14l11-7z",
  replay: "M12 5V1L6 6.5l6 5V8a5.5 5.5 0 1 1-5.5 5.5h-3A8.5 8.5 0 1 0 12 5z",
};

class Player {
  // `translations` maps English UI strings to the deck's language.
  constructor(container, toolbar, translations = {}) {
    this.container = container;
    this.video = null;
    this.frameCount = this.frameRate = 1;
    this.lastRequestId = 0;
    this.translate = (text) => translations[text] ?? text;
    this.onFrame = () => {};
    // The deck overrides this to intercept commands.
    this.dispatchAction = (action, value) => this[action](value);
    const stepBack = () => this.dispatchAction("stepFrames", -1);
    const stepForward = () => this.dispatchAction("stepFrames", 1);
    this.keyBindings = {
      k: () => this.dispatchAction("togglePlayback"),
      r: () => this.dispatchAction("replay"),
      j: stepBack,
      l: stepForward,
      ",": stepBack,
      ".": stepForward,
    };
    const createControl = (icon, label, key) =>
      this.createIconButton(icon, `${this.translate(label)} (${key.toUpperCase()})`, this.keyBindings[key]);
    this.toggleButton = createControl("play", "Play or pause", "k");
    this.scrubber = createElement("input", {
      type: "range",
      min: 0,
      value: 0,
      "aria-label": this.translate("Frame"),
    });
    this.scrubber.oninput = () => this.dispatchAction("seek", this.scrubber.valueAsNumber);
    this.track = createElement("div", { className: "track" }, this.scrubber);
    toolbar.append(
      createControl("replay", "Replay", "r"),
      createControl("back", "One frame back", "j"),
      this.toggleButton,
      createControl("forward", "One frame on", "l"),
      this.track,
    );
  }

  createIconButton(icon, label, action) {
    const button = createElement("button", {
      type: "button",
      className: "icon",
      title: label,
      "aria-label": label,
      onclick: action,
    });
    button.innerHTML = `<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[icon]}"/></svg>`;
    return button;
  }

  // Loads a video at `startTime` (s), and then replaces the previous one, which stays visible until then.
  // Returns false if a later call or `cancelLoad` has superseded this call.
  async loadVideo(
    base64,
    { frameCount, frameRate, description, startTime = 0, isPlaying = true, loop = false },
  ) {
    const requestId = ++this.lastRequestId;
    const video = createElement("video", {
      muted: true,
      playsInline: true,
      preload: "auto",
      loop,
      src: createBlobUrl(base64),
    });
    const waitForEvent = (event) =>
      new Promise((resolve, reject) => {
        video.addEventListener(event, resolve, { once: true });
        video.onerror = () => reject(new Error(this.translate("This browser cannot play H.264 video.")));
      });
    await waitForEvent("loadeddata");
    if (startTime > 0) {
      video.currentTime = Math.min(startTime, (frameCount - 0.5) / frameRate);
      await waitForEvent("seeked");
    }
    if (requestId !== this.lastRequestId) {
      URL.revokeObjectURL(video.src);
      return false;
    }
    const previousVideo = this.video;
    Object.assign(this, { video, frameCount, frameRate });
    video.setAttribute("aria-label", description);
    const trackPlayback = () => {
      if (video !== this.video) return;
      this.updateControls();
      if (!video.paused) requestAnimationFrame(trackPlayback);
    };
    video.onplay = trackPlayback;
    // A hidden window gets no animation frames.
    video.ontimeupdate = () => video === this.video && this.updateControls();
    // On pause, the displayed frame and `currentTime` may differ by one frame. A seek synchronizes them.
    video.onpause = () =>
      video === this.video && video.paused && (video.ended ? this.updateControls() : this.seek(this.frame));
    this.container.append(video);
    this.scrubber.max = frameCount - 1;
    if (previousVideo) {
      previousVideo.pause();
      previousVideo.setAttribute("aria-hidden", "true");
      // Keep the previous video underneath until the new one has been painted, to prevent flicker.
      setTimeout(() => (previousVideo.remove(), URL.revokeObjectURL(previousVideo.src)), 100);
    }
    if (isPlaying) this.play();
    this.updateControls();
    return true;
  }

  cancelLoad() {
    this.lastRequestId++;
  }

  removeVideo() {
    if (this.video) URL.revokeObjectURL(this.video.src);
    this.video = null;
    this.container.replaceChildren();
  }

  get frame() {
    return Math.min(Math.floor(this.video.currentTime * this.frameRate + 0.001), this.frameCount - 1);
  }

  updateControls() {
    this.scrubber.value = this.frame;
    this.toggleButton.querySelector("path").setAttribute("d", ICONS[this.video.paused ? "play" : "pause"]);
    this.onFrame(this.frame);
  }

  seek(frame) {
    if (!this.video) return;
    this.video.pause();
    // Seek to the middle of the frame, so that rounding cannot select an adjacent frame.
    this.video.currentTime = (Math.max(Math.min(frame, this.frameCount - 1), 0) + 0.5) / this.frameRate;
    this.updateControls();
  }

  stepFrames(count) {
    if (this.video) this.seek(this.frame + count);
  }

  play() {
    this.video?.play().catch(() => {}); // rejects if paused before playback starts
  }

  replay() {
    if (this.video) this.video.currentTime = 0;
    this.play();
  }

  togglePlayback() {
    if (!this.video?.paused) this.video?.pause();
    else if (this.frame === this.frameCount - 1) this.replay();
    else this.play();
  }
}
