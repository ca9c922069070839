// The panel beside the picture, which shows the derivation or the script of the video.
"use strict";

const MIN_DERIVATION_FONT_PX = 13;
const TEXT_REQUEST_DELAY_MS = 250; // so that the picture is drawn first
const sidePanel = { tab: "derivation", solution: null, requestId: 0, loadedKey: "" };

// `solution` describes the clip's derivation. It is null if there is none, and undefined for an invalid clip.
function updateSidePanel(solution = sidePanel.solution) {
  sidePanel.solution = solution;
  const isScript = sidePanel.tab === "script";
  getElement("side-panel").hidden = !solution && !isScript;
  getElement("derivation-tab").textContent = solution ? "Worked solution" : "Close";
  for (const tab of ["derivation", "script"]) {
    getElement(`${tab}-tab`).setAttribute("aria-pressed", sidePanel.tab === tab);
    getElement(`${tab}-view`).hidden = sidePanel.tab !== tab;
  }
  getElement("include-derivation").checked = Boolean(solution?.isIncluded);
  getElement("derivation-switch").hidden = Boolean(solution?.isReplaced);
  getElement("derivation-note").hidden = !solution?.isReplaced;
  if (!getElement("side-panel").hidden) loadSideText();
}

async function loadSideText() {
  const { tab } = sidePanel;
  const [request, list] = [buildDocumentRequest(), getElement(tab)];
  const key = JSON.stringify([tab, request]);
  // The script's own edits do not reload it, which would replace the field that has the focus.
  if (key === sidePanel.loadedKey || sidePanel.scriptState === editHistory.state) return;
  const requestId = ++sidePanel.requestId;
  Object.assign(sidePanel, { loadedKey: key, scriptState: null });
  list.ariaBusy = "true";
  await sleep(TEXT_REQUEST_DELAY_MS);
  if (requestId !== sidePanel.requestId) return;
  const { derivationHtml, steps, diagnostics } = await callApi(tab, request);
  if (requestId !== sidePanel.requestId) return;
  list.ariaBusy = "false";
  if (steps) list.replaceChildren(...steps.map(createScriptStep));
  else if (derivationHtml !== undefined) {
    list.innerHTML = derivationHtml; // escaped by the server
    fitDerivation();
  } else {
    sidePanel.loadedKey = "";
    if (!diagnostics) return setTimeout(loadSideText, 500 + 1500 * Math.random()); // another tab canceled it
    const isReported = form.diagnostics.length || getElement("viewer").dataset.state !== "current";
    const text = isReported ? "This will appear when the problem is complete." : formatErrors(diagnostics);
    list.replaceChildren(createElement("li", { className: "note" }, text));
  }
}

// Reduces the font size until the derivation needs no scrolling.
function fitDerivation() {
  const list = getElement("derivation");
  for (let size = 15; size >= MIN_DERIVATION_FONT_PX; size -= 0.5) {
    list.style.fontSize = `${size}px`;
    if (list.scrollHeight <= list.clientHeight && list.scrollWidth <= list.clientWidth) break;
  }
}

function createScriptStep(step, index, steps) {
  const input = createElement("textarea", {
    id: `script:${step.id}`,
    value: step.text ?? step.defaultText,
    dir: "auto",
    placeholder: "This step is silent.",
    "aria-label": `Words of step ${index + 1}`,
  });
  const setWords = (text) => {
    editField({ isLectureField: true }, step.path, text);
    sidePanel.scriptState = editHistory.state;
    original.hidden = text === null;
  };
  const restoreWords = () => ((input.value = step.defaultText), setWords(null), input.focus());
  const original = createElement(
    "p",
    { className: "note", hidden: step.text === null },
    createElement("span", { innerHTML: `Automatic words: ${step.defaultHtml} ` }), // escaped by the server
    createSmallButton("Restore", `Restore the automatic words of step ${index + 1}`, restoreWords),
  );
  input.oninput = () => setWords(input.value === step.defaultText ? null : input.value);
  const heading = step.chapter === steps[index - 1]?.chapter ? "" : createElement("h3", {}, step.chapter);
  return createElement("li", {}, heading, input, original);
}

function selectSideTab(tab) {
  Object.assign(sidePanel, { tab, scriptState: null, loadedKey: "" });
  updateSidePanel();
}

for (const tab of ["derivation", "script"]) getElement(`${tab}-tab`).onclick = () => selectSideTab(tab);
getElement("include-derivation").onchange = ({ target }) => editField({}, ["derive"], target.checked);
new ResizeObserver(fitDerivation).observe(getElement("side-panel"));
document.fonts.addEventListener("loadingdone", fitDerivation);
