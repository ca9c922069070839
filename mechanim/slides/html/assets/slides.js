// Access to the deck's slides and their embedded media, which may still be loading, and the overview dialog.
const translations = JSON.parse(getElement("translations").textContent);
const slides = [...getElement("slides").content.children];
const getStepCount = (index) => Math.max(slides[index].querySelectorAll(".step").length, 1);
const getVideoPoster = (index) => slides[index].querySelector("[data-video]");
const formatProblemLabel = (index) =>
  slides[index].dataset.problem ? `${translations.Problem} ${slides[index].dataset.problem}` : "";
const imageUrls = new Map();

// Resolves to the base64 content of the element `id` once it is complete. Rejects if the file is truncated.
async function waitForMedia(id) {
  for (; ; await sleep(100)) {
    const isDocumentParsed = document.readyState !== "loading";
    const mediaElement = getElement(id);
    if (mediaElement && mediaElement.textContent.length === Number(mediaElement.dataset.length))
      return mediaElement.textContent;
    if (isDocumentParsed) throw new Error(translations["This file is cut off. Download it again."]);
  }
}

// Returns a clone of slide `index` that is revealed up to `step`, and a promise that its images are loaded.
function cloneSlide(index, step) {
  const clone = document.importNode(slides[index], true);
  clone
    .querySelectorAll(".step")
    .forEach((stepElement, stepIndex) => stepElement.classList.toggle("unrevealed", stepIndex > step));
  const pictures = [...clone.querySelectorAll("[data-svg]")].map(async (picture) => {
    const binary = atob(await waitForMedia(picture.dataset.svg));
    picture.innerHTML = new TextDecoder().decode(Uint8Array.from(binary, (byte) => byte.charCodeAt(0)));
    for (const group of picture.querySelectorAll("[data-steps]"))
      group.classList.toggle("unrevealed", !group.dataset.steps.split(" ").includes(String(step)));
  });
  const images = [...clone.querySelectorAll("[data-media]")].map(async (image) => {
    const mediaId = image.dataset.media;
    if (!imageUrls.has(mediaId))
      imageUrls.set(mediaId, createBlobUrl(await waitForMedia(mediaId), "image/png"));
    image.src = imageUrls.get(mediaId);
    await image.decode().catch(() => {});
  });
  const imagesLoaded = Promise.all([...pictures, ...images]);
  imagesLoaded.catch(() => {}); // only the current slide reports an error
  return { clone, imagesLoaded };
}

// Reduces the font size until the text fits, since a browser sets math and fallback fonts differently.
function shrinkToFit(slide) {
  for (const textBox of slide.querySelectorAll(".text-box, .row")) {
    // A taller formula extends into the gaps between rows.
    const isHeightLimited = !textBox.matches(".row:has(.formula)");
    const isOverflowing = () =>
      (isHeightLimited && textBox.scrollHeight > (textBox.matches(".row") ? 1.2 : 1.05) * textBox.clientHeight) ||
      textBox.scrollWidth > 1.03 * textBox.clientWidth;
    for (let attempt = 0; attempt < 10 && isOverflowing(); attempt++)
      textBox.style.fontSize = `${0.95 * parseFloat(textBox.style.fontSize)}cqw`;
  }
}

function openOverview(currentIndex, onSelect) {
  const tiles = slides.map((slide, index) => {
    const title = [formatProblemLabel(index), slide.getAttribute("aria-label")].filter(Boolean).join(" · ");
    const tile = createElement("button", { "aria-label": title, "aria-current": index === currentIndex });
    // The audience sees the overview too, so a later slide shows only the first slide of its entry.
    const entryStartIndex = slides.findLastIndex(
      (otherSlide, otherIndex) => otherIndex <= index && "entryStart" in otherSlide.dataset,
    );
    const { clone } = cloneSlide(index <= currentIndex ? index : entryStartIndex, 0);
    if (index > currentIndex && index !== entryStartIndex) {
      clone.style.opacity = 0.25;
      tile.setAttribute("aria-label", formatProblemLabel(index) || slides[entryStartIndex].getAttribute("aria-label"));
    }
    tile.append(clone, createElement("span", {}, tile.getAttribute("aria-label")));
    tile.onclick = () => (getElement("overview").close(), onSelect(index));
    return tile;
  });
  getElement("overview").replaceChildren(...tiles);
  getElement("overview").showModal();
  tiles[currentIndex].focus();
}

function moveOverviewFocus(key) {
  const tiles = [...getElement("overview").children];
  const columnCount = tiles.filter((tile) => tile.offsetTop === tiles[0].offsetTop).length;
  const offsets = {
    arrowright: 1,
    arrowleft: -1,
    arrowdown: columnCount,
    arrowup: -columnCount,
  };
  tiles[tiles.indexOf(document.activeElement) + (offsets[key] ?? 0)]?.focus();
  return key in offsets;
}
