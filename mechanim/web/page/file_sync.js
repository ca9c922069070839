// Merging of the changes that other programs make to the file.
"use strict";

// Merges the unsaved edits into `newFile`. On a conflict the file wins, and the user can reapply the edit.
async function applyFileChange(newFile) {
  const previousState = editHistory.state;
  const isChanged = file.text !== undefined && newFile.text !== file.text;
  if (isChanged) {
    const merged = await callApi("merge", {
      ...buildDocumentRequest(),
      base_text: file.text,
      their_text: newFile.text,
    });
    if (previousState !== editHistory.state) return; // edited meanwhile: the next poll merges again
    const { acceptedEdits = [], conflictingEdits = [], conflictingKeys = [], entryIndices = {} } = merged;
    const message = `${newFile.name} has changed in another program`;
    const hadEdits = hasEdits();
    showNotice("");
    if (hadEdits && (previousState.example || !merged.acceptedEdits)) {
      conflicts.push({
        message: `${message}. This page still shows your version, and saving it replaces that.`,
      });
    } else {
      const remapped = editHistory.remapPaths((path) =>
        path[0] !== "clips" ? path : path[1] in entryIndices ? path.with(1, entryIndices[path[1]]) : null,
      );
      editHistory.updateState({
        text: newFile.text,
        edits: acceptedEdits,
        example: "",
        entryIndex: entryIndices[previousState.entryIndex] ?? 0,
        externalChangeCount: previousState.externalChangeCount + 1,
        ...remapped,
      });
      if (conflictingKeys.length)
        conflicts.push({
          message: `${message}, and overrules your edit of ${conflictingKeys.join(", ")}.`,
          text: newFile.text,
          acceptedEdits,
          conflictingEdits,
        });
      else showNotice(hadEdits ? `${message}. Your edits are kept.` : `${message}.`);
    }
  } else if (file.text === undefined)
    editHistory.updateState({ text: newFile.text, sourceExample: newFile.exampleName }, false);
  if (
    !file.revision &&
    newFile.isNew &&
    editHistory.state.text === newFile.text &&
    !editHistory.state.edits.length
  )
    getElement("open-gallery").click();
  file = newFile;
  setConflicts(conflicts);
  showFileName();
  refreshPage();
}

// Each conflict has a `message`. One of edits also has `text`, `acceptedEdits` and `conflictingEdits`.
function setConflicts(newConflicts) {
  conflicts = newConflicts;
  const createRow = (conflict) => {
    const dismissConflict = () =>
      setConflicts(conflicts.filter((otherConflict) => otherConflict !== conflict));
    const label = conflict.conflictingEdits ? "Keep mine" : "Show the file";
    const resolveConflict = async () => {
      const changes = conflict.conflictingEdits
        ? await reapplyEdits(conflict)
        : { text: file.text, example: "" };
      if (changes && conflicts.includes(conflict)) (resetEdits(changes), dismissConflict());
    };
    return createElement(
      "p",
      {},
      conflict.message,
      createSmallButton(label, label, resolveConflict),
      createSmallButton("OK", "OK", dismissConflict),
    );
  };
  getElement("conflicts").replaceChildren(...conflicts.map(createRow));
  storeUnsavedEdits();
}

// Returns the state changes that reapply the edits of `conflict`, or null on failure.
// The edits are merged into the current state, because indices may have shifted since the conflict.
async function reapplyEdits(conflict) {
  const { text, acceptedEdits, conflictingEdits } = conflict;
  const state = editHistory.state;
  const edits = [...acceptedEdits, ...conflictingEdits];
  const merged = await callApi("merge", {
    text,
    edits,
    base_text: text,
    base_edits: acceptedEdits,
    their_text: state.text,
    their_edits: state.edits,
  });
  if (state !== editHistory.state) return reapplyEdits(conflict);
  if (merged.diagnostics) return (showNotice(merged.diagnostics.map(formatDiagnostic).join("\n")), null);
  return merged.isDifferentSystem
    ? { text, edits, entryIndex: 0 }
    : { edits: [...state.edits, ...merged.acceptedEdits, ...merged.conflictingEdits] };
}

async function pollFile() {
  for (let [pendingRevision, dependencyRevision] = ["", 0]; ; await sleep(file.revision ? 250 : 50)) {
    const knownRevision = file.revision;
    const response = await callApi("file", { revision: knownRevision });
    if (isSaving || knownRevision !== file.revision) continue;
    if (response.diagnostics) {
      invalidateRequests();
      setRenderStatus("error", response.diagnostics);
    } else if (response.revision === knownRevision)
      (hasPollFailed || response.dependencyRevision !== dependencyRevision) && refreshPage(false);
    // Require the same revision in two consecutive polls, since the file may be partly written.
    else if (!knownRevision || response.revision === pendingRevision) await applyFileChange(response);
    [pendingRevision, dependencyRevision, hasPollFailed] = [
      response.revision,
      response.dependencyRevision,
      Boolean(response.diagnostics),
    ];
  }
}
