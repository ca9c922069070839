// Saving and opening, and the dialog that asks for a file's name.
"use strict";

const formatErrors = (diagnostics) => diagnostics.map(formatDiagnostic).join("\n");

// Returns a file name, without a suffix, for the document's exports and as the default for saving.
function suggestFileStem() {
  const { example } = editHistory.state;
  return example.startsWith("empty_") ? "untitled" : example || file.name.replace(/\.toml$/i, "");
}

// Posts the document with `options`, and adopts the saved file. Returns the server's response.
async function submitSave(options = {}) {
  const submittedState = editHistory.state;
  isSaving = true;
  const response = await callApi("save", { ...buildDocumentRequest(), ...options });
  isSaving = false;
  if (!response.revision) return response;
  if (response.token) {
    // The token and the backup belong to the file's path.
    backup.storeRecord(null);
    history.replaceState(null, "", `/${response.token}/`);
    backup.moveToLocation();
  }
  file = response;
  // If the state changed during the request, keep its edits and their base text.
  editHistory.state =
    editHistory.state === submittedState
      ? { ...submittedState, text: response.text, edits: [], example: "" }
      : { ...editHistory.state, example: "" };
  // A conflict without edits only warns of this save.
  setConflicts(conflicts.filter(({ conflictingEdits }) => conflictingEdits));
  showFileName();
  setRenderStatus(getElement("viewer").dataset.state, form.diagnostics);
  showNotice(options.name ? `Saved ${file.name} in the folder ${file.directory}` : `Saved ${file.name}.`);
  return response;
}

// Switches the server to the saved file `name`, and loads its page. The backup keeps any unsaved edits.
async function openSavedFile(name) {
  if (name === file.name && file.exists) return hasEdits() && buttonActions.discard();
  if (editHistory.state.edits.length && !confirm(`You have not saved your edits. Open ${name} anyway?`)) return;
  if (runningExport && !confirm(`A file is still being made. Cancel that, and open ${name}?`)) return;
  isSaving = true; // which suspends polling with the retired token
  const { token, diagnostics } = await callApi("open", { name });
  if (token) return (storeFinishedExports(), location.replace(`/${token}/`));
  isSaving = false;
  showNotice(`Not opened: ${formatErrors(diagnostics)}`);
}

function showFileName() {
  const name = editHistory.state.example ? `${suggestFileStem()}.toml` : file.name;
  document.title = `${name} – mechanim`;
  Object.assign(getElement("file-name"), { textContent: name, title: `In ${file.directory}` });
}

async function saveFile() {
  if (isSaving || document.querySelector("dialog[open]")) return;
  if (!isEnabled("save")) return;
  if (!file.exists || editHistory.state.example) return openSaveDialog();
  const { diagnostics } = await submitSave();
  if (diagnostics) showNotice(`Not saved: ${formatErrors(diagnostics)}`);
}

function openSaveDialog() {
  let shouldOverwrite = false;
  const input = createTextInput(() => showPrompt(""), {
    id: "save-name",
    value: suggestFileStem(),
    required: true,
    "aria-describedby": "save-message",
  });
  const message = createElement("p", { id: "save-message", className: "message", role: "alert" });
  const submitButton = createElement("button", { id: "confirm-save", className: "accent" });
  const showPrompt = (text, isOverwrite = false) => {
    [message.textContent, shouldOverwrite] = [text, isOverwrite];
    submitButton.textContent = isOverwrite ? "Replace it" : "Save";
  };
  const submitName = async (event) => {
    event.preventDefault();
    // Replacing takes the button itself, so that a second Enter in the name does not confirm it.
    if (isSaving || (shouldOverwrite && document.activeElement === input)) return;
    const response = await submitSave({ name: input.value, should_overwrite: shouldOverwrite });
    if (response.diagnostics) showPrompt(`Not saved: ${formatErrors(response.diagnostics)}`);
    else if (response.existingName)
      showPrompt(`${response.existingName} exists already. Type another name, or replace that file.`, true);
    else dialog.close();
  };
  const dialog = createElement(
    "dialog",
    { id: "save-dialog", className: "sheet", "aria-label": "Save as", onclose: () => dialog.remove() },
    createElement(
      "form",
      { onsubmit: submitName },
      createElement("h2", {}, "Save as"),
      createElement("label", { htmlFor: input.id }, "Name"),
      input,
      createElement("p", { className: "note" }, `It goes into the folder ${file.saveDirectory}`),
      message,
      createElement(
        "div",
        { className: "actions" },
        createElement("button", { type: "button", onclick: () => dialog.close() }, "Cancel"),
        submitButton,
      ),
    ),
  );
  showPrompt("");
  document.body.append(dialog);
  dialog.showModal();
  input.select();
}
