// The view of the current clip: its still image, video, timeline markers and results.
"use strict";

const player = new Player(getElement("video-container"), getElement("controls"));
const markerContainer = createElement("div", { id: "markers" });
const timeLabel = createElement("span", { id: "time-label" });
player.track.append(markerContainer);
getElement("controls").append(timeLabel);
let currentClip = null;

const getPlaybackFraction = () =>
  currentClip && player.video
    ? Math.min(player.frame / Math.max(currentClip.timeLabels.length - 1, 1), 1)
    : 0;

function showStill(base64) {
  getElement("still").src = `data:image/jpeg;base64,${base64}`;
  getElement("still").hidden = false;
  getElement("slide").hidden = true;
}

function showStaticSlide({ slideHtml, image, alt }) {
  player.removeVideo();
  currentClip = null;
  getElement("slide").innerHTML = `<div>${slideHtml}</div>`; // escaped by the server
  if (image)
    getElement("slide").append(createElement("img", { src: `data:image/png;base64,${image}`, alt }));
  [getElement("slide").hidden, getElement("still").hidden] = [false, true];
  for (const container of [markerContainer, timeLabel, getElement("storyboard"), getElement("results")])
    container.replaceChildren();
}

// A clip's opening pauses at its end until the whole video replaces it, which is no pause by the user.
const isPlayerPaused = () => Boolean(player.video?.paused && (player.video.loop || !player.video.ended));

// Replaces the video with that of `clip`, or with its opening. The position is kept if it was paused or if
// `shouldKeepPosition` is true. Returns false if a later request has superseded this one.
async function showClip(clip, shouldKeepPosition) {
  const isPaused = isPlayerPaused();
  const currentTime =
    (Math.round(getPlaybackFraction() * (clip.timeLabels.length - 1)) + 0.5) / clip.frameRate;
  if (
    !(await player.loadVideo(clip.video ?? clip.opening, {
      ...clip,
      startTime: isPaused || shouldKeepPosition ? currentTime : 0,
      isPlaying: !isPaused,
      loop: !clip.opening,
    }))
  )
    return false;
  currentClip = clip;
  completionNames.events = clip.events;
  getElement("still").hidden = getElement("slide").hidden = true;
  player.onFrame = (frame) => {
    const marker = player.video.paused && clip.markers.find(([markerFrame]) => markerFrame === frame);
    timeLabel.textContent = marker ? marker[2] : clip.timeLabels[Math.min(frame, clip.timeLabels.length - 1)];
  };
  player.updateControls();
  showMarkers(clip);
  dispatchEvent(new Event("clipshown"));
  showResults(clip.results);
  return true;
}

function showMarkers(clip) {
  // The smallest timeline fraction at which a label does not overlap the previous one.
  let nextLabelFraction = -1;
  const buttons = clip.markers.map(([frame, name, time]) => {
    const fraction = frame / (clip.frameCount - 1);
    const title = `${name} at ${time}`;
    const button = createElement("button", { title, "aria-label": title, onclick: () => player.seek(frame) });
    button.style.left = `${100 * fraction}%`;
    if (fraction >= nextLabelFraction) [button.textContent, nextLabelFraction] = [name, fraction + 0.1];
    return button;
  });
  markerContainer.replaceChildren(...buttons);
}

function showResults(variants) {
  const names = [...new Set(variants.flatMap((variant) => variant.rows.map(([name]) => name)))];
  const createRow = (heading, tag, cells) =>
    createElement(
      "tr",
      {},
      createElement("th", {}, heading),
      ...cells.map((text) => createElement(tag, {}, text)),
    );
  const rows = names.map((name) =>
    createRow(
      name,
      "td",
      variants.map((variant) => new Map(variant.rows).get(name) ?? "none"),
    ),
  );
  getElement("results").replaceChildren(
    variants.length > 1
      ? createRow(
          "",
          "th",
          variants.map((variant) => variant.variant),
        )
      : "",
    ...rows,
  );
}

// Returns the key of the hit region under the pointer, or "" if there is none.
function findKeyAtPointer({ clientX, clientY }) {
  const { left, top, width } = getElement("video-container").getBoundingClientRect();
  const [x, y] = [(clientX - left) / width, (clientY - top) / width];
  const computeSegmentDistance = ([x0, y0], [x1, y1]) => {
    const fraction = Math.min(
      Math.max(((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1), 0),
      1,
    );
    return Math.hypot(x - x0 - fraction * (x1 - x0), y - y0 - fraction * (y1 - y0));
  };
  let [nearestKey, minDistance] = [currentClip && y < 0.055 ? "title" : "", 0.06];
  for (const { key, polylines, radius } of currentClip?.hitRegions ?? []) {
    const polyline = polylines[Math.round(getPlaybackFraction() * (polylines.length - 1))];
    const distance =
      Math.min(
        ...polyline.map((point, index) => computeSegmentDistance(point, polyline[index + 1] ?? point)),
      ) - radius;
    if (distance < minDistance) [nearestKey, minDistance] = [key, distance];
  }
  return nearestKey;
}
