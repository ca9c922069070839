// The preview's entry point, which connects the form, the clip view, the edit history and the server.
"use strict";

const editHistory = new EditHistory();
const backup = new Backup();
const form = new Form(getElement("form"), editField);
const projector = new Projector();
let file = { revision: "" };
let [formNodes, entryNames] = [[], null]; // `entryNames` is null unless the file is a lecture
let conflicts = []; // unresolved conflicts with changes from other programs
let stateVersion = 0; // incremented on each change, to detect stale responses
let [isSaving, hasPollFailed] = [false, false];

const hasEdits = () => editHistory.state.text !== file.text || editHistory.state.edits.length > 0;
const buildDocumentRequest = () => ({
  text: editHistory.state.text,
  edits: editHistory.state.edits,
  entry_index: editHistory.state.entryIndex,
  revision: file.revision,
});
const formatDiagnostic = ({ location, message }) => (location ? `${location}: ${message}` : message);
// Uses aria-disabled, because the `disabled` attribute would remove the focus.
const setEnabled = (id, shouldEnable) => getElement(id).setAttribute("aria-disabled", !shouldEnable);
const isEnabled = (id) => getElement(id).getAttribute("aria-disabled") !== "true";

const getFullPath = (node, path) =>
  entryNames && !node.isLectureField ? ["clips", editHistory.state.entryIndex, ...path] : path;

const storeLastNumber = (node, text) =>
  isUnknown(text) || editHistory.storeLastNumber(getFullPath(node, node.path), text);
// Returns the text that the "?" replaced, or else the solved value.
const getLastNumber = (node) =>
  editHistory.getLastNumber(getFullPath(node, node.path)) ?? currentClip?.unknowns[node.key] ?? "";

function editField(node, path, value, action = "set") {
  const edit = [getFullPath(node, path), value, action];
  editHistory.addEdit(...edit, {
    inferredValues: remapInferredValues(editHistory.state.inferredValues ?? [], edit),
  });
  showNotice("");
  refreshPage(false);
}

function resetEdits(changes, notice = "") {
  pickerDialog.close(); // its catalog describes the previous document
  editHistory.updateState({ edits: [], ...changes });
  showNotice(notice);
  refreshPage();
}

function setRenderStatus(status, diagnostics = []) {
  getElement("viewer").dataset.state = status;
  const statusLabels = {
    rendering: "Drawing the new clip…",
    error: "Out of date: see the message",
    current: "Up to date",
  };
  getElement("render-status").textContent = statusLabels[status];
  getElement("summary").classList.toggle("outdated", status !== "current");
  getElement("unsaved").hidden = !hasEdits() && file.exists;
  if (file.name) showFileName();
  storeUnsavedEdits();
  setEnabled("discard", hasEdits());
  setEnabled("undo", editHistory.undoStack.length);
  setEnabled("redo", editHistory.redoStack.length);
  setEnabled("save", !getElement("unsaved").hidden && !["error", "incomplete"].includes(status));
  setEnabled("save-as", !["error", "incomplete"].includes(status));
  expireNotice(status === "rendering" ? null : diagnostics);
  if (status === "rendering") return; // keep the previous diagnostics until the render completes
  const createListItem = (diagnostic) =>
    createElement(
      "li",
      { onclick: () => form.revealField(form.findNearestKey(diagnostic.key)) },
      formatDiagnostic(diagnostic),
      createFixButtons(diagnostic),
    );
  getElement("diagnostics").replaceChildren(...diagnostics.map(createListItem));
  form.showDiagnostics(diagnostics);
}

function storeUnsavedEdits() {
  storePinnedPaths();
  if (file.text !== undefined)
    backup.storeRecord(
      hasEdits() || conflicts.length ? encodeRecord(file.text, editHistory.state, conflicts) : null,
    );
}

function restoreUnsavedEdits() {
  if (!backup.record) return;
  const restored = decodeRecord(backup.record);
  [file.text, editHistory.state] = [restored.fileText, { ...editHistory.state, ...restored.state }];
  setConflicts(restored.conflicts);
  if (!conflicts.length) showNotice("These are the edits that were not saved last time.");
}

function invalidateRequests() {
  player.cancelLoad();
  return ++stateVersion;
}

async function refreshPage(shouldOverwrite = true) {
  if (projector.isActive) return projector.reloadEntry();
  const requestVersion = invalidateRequests();
  setRenderStatus("rendering");
  getElement("still").classList.add("stale");
  let onStill;
  const stillShown = new Promise((resolve) => (onStill = resolve));
  const draftRendered = renderClip(requestVersion, "l", onStill);
  // Prioritize the still image.
  if (form.structureKey && !shouldOverwrite) await Promise.race([stillShown, draftRendered, sleep(150)]);
  const request = { ...buildDocumentRequest(), source_example: editHistory.state.sourceExample };
  const response = requestVersion === stateVersion ? await callApi("form", request) : {};
  if (requestVersion !== stateVersion) return;
  if (response.form) {
    Object.assign(completionNames, response.completionNames);
    [formNodes, entryNames] = [response.form, response.entryNames ?? null];
    showEntries();
    form.updateNodes(formNodes, shouldOverwrite);
    updateSidePanel(response.solution);
  }
  form.structureKey ||= "unknown";
  // Replace the low-quality draft with a medium-quality render if no edit follows within 500 ms.
  if ((await draftRendered) && (await sleep(500), requestVersion === stateVersion))
    renderClip(requestVersion, "m");
}

// Requests a render at `quality` and shows it. Returns true if a video was shown.
async function renderClip(requestVersion, quality, onStill = null) {
  let [shouldKeepPosition, isShown, playerError] = [quality !== "l", false, null];
  const showMessage = async (message) => {
    if (requestVersion !== stateVersion) return;
    if (message.still) {
      showStill(message.still);
      getElement("still").classList.remove("stale");
      onStill();
    } else if (message.opening && !isPlayerPaused()) shouldKeepPosition = await showClip(message, false);
    else if (message.video) isShown = await showClip(message, shouldKeepPosition);
  };
  const clip = await callApi(
    "render",
    { ...buildDocumentRequest(), quality, still_fraction: onStill && getPlaybackFraction() },
    (message) => showMessage(message).catch((error) => (playerError = error)),
  );
  if (requestVersion !== stateVersion) return false;
  if (playerError) return setRenderStatus("error", [{ key: "", message: playerError.message }]);
  if (clip.diagnostics) return quality === "l" && setRenderStatus("error", clip.diagnostics);
  if (clip.invitation) return showInvitation(clip.invitation);
  if (clip.slideHtml) return (showStaticSlide(clip), setRenderStatus("current"));
  // An incomplete response means that another tab's job canceled this one, so retry after a random delay.
  if (!clip.storyboardDiagnostics)
    return (
      await sleep(500 + 1500 * Math.random()),
      requestVersion === stateVersion && renderClip(requestVersion, quality)
    );
  getElement("storyboard").innerHTML = clip.storyboardHtml; // escaped by the server
  setRenderStatus("current", clip.storyboardDiagnostics);
  return isShown;
}

// Adds a clip to the open lecture. In all other cases, the example replaces the document.
async function loadExample(example) {
  const { text, tree } = await callApi("example", { name: example });
  if (text && entryNames && !tree.clips) addEntry(example === "empty_clip" ? tree : { use: example });
  else if (text)
    resetEdits(
      { text, example, sourceExample: example, entryIndex: 0, lastNumbers: [], pinnedPaths: [], inferredValues: [] },
      editHistory.state.edits.length ? "Undo brings back what was here." : "",
    );
}

const createHistoryAction = (method) => () => {
  const previousCount = editHistory.state.externalChangeCount;
  editHistory[method]();
  showNotice(
    editHistory.state.externalChangeCount < previousCount
      ? "This takes back the change that was made in another program."
      : "",
  );
  refreshPage();
};
const [undo, redo] = [createHistoryAction("undo"), createHistoryAction("redo")];
const buttonActions = {
  save: saveFile,
  "save-as": openSaveDialog,
  "open-export": openExportDialog,
  undo,
  redo,
  discard: () =>
    resetEdits(
      {
        text: file.text,
        example: "",
        sourceExample: editHistory.state.example ? file.exampleName : editHistory.state.sourceExample,
        entryIndex: 0,
        pinnedPaths: editHistory.listUneditedPinnedPaths(),
      },
      "The edits are discarded. Undo brings them back.",
    ),
  "open-gallery": () => openGallery(loadExample, false),
  "open-projector": () => projector.setActive(true),
};
for (const [id, action] of Object.entries(buttonActions))
  getElement(id).onclick = () => isEnabled(id) && action();
getElement("viewer").onclick = (event) => form.revealField(form.findNearestKey(findKeyAtPointer(event)));
getElement("viewer").onpointermove = (event) =>
  (getElement("viewer").style.cursor = findKeyAtPointer(event) ? "pointer" : "");
for (const eventType of ["focusin", "pointerover"]) {
  getElement("form").addEventListener(
    eventType,
    ({ target }) =>
      (getElement("hint").textContent = target.closest(".field")?.querySelector(".help").textContent ?? ""),
  );
}
addEventListener("beforeunload", (event) => editHistory.state.edits.length && !isSaving && event.preventDefault());
addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const keyBindings = {
    ...player.keyBindings,
    f: () => projector.setActive(true),
  };
  if (event.ctrlKey || event.metaKey) {
    const action = { s: saveFile, y: redo, z: event.shiftKey ? redo : undo }[key];
    if (action && !event.altKey && !document.querySelector("dialog[open]")) (event.preventDefault(), action());
  } else if (
    Object.hasOwn(keyBindings, key) &&
    !event.altKey &&
    !event.target.closest("dialog") &&
    !event.target.matches("input[type=text], textarea, select")
  )
    keyBindings[key]();
});
editHistory.state.pinnedPaths = loadPinnedPaths();
restoreUnsavedEdits();
pollFile();
