// The Make dialog, which runs one export at a time and shows its progress and its files.
"use strict";

const exportDialog = getElement("export-dialog");
let runningExport = null; // `jobId` is set once the server has started the job
let stateAtClose = null; // the editor's state when the dialog closed, unless an export was running

const getSelectedOutput = () => exportDialog.querySelector("[name=output]:checked").value;
const createButton = (text, onclick, properties = {}) =>
  createElement("button", { type: "button", onclick, ...properties }, text);
const createNote = (text, className = "note") => createElement("p", { className }, text);
const FINISHED_EXPORTS_KEY = "finishedExports";
// The `files` and the `time` of each, newest first.
const finishedExports = JSON.parse(sessionStorage.getItem(FINISHED_EXPORTS_KEY)) ?? [];
sessionStorage.removeItem(FINISHED_EXPORTS_KEY); // a later reload may follow a server restart, which deletes the files

// Passes `finishedExports` to the next page load. Their URLs are relative, so they are valid under a new token.
const storeFinishedExports = () => sessionStorage.setItem(FINISHED_EXPORTS_KEY, JSON.stringify(finishedExports));

// Shows `children`, and below them the files of each finished export that they do not link to.
function showExportResult(...children) {
  getElement("export-result").replaceChildren(...children);
  const linkedUrls = [...getElement("export-result").querySelectorAll("a")].map((link) => link.getAttribute("href"));
  const rows = finishedExports
    .filter(({ files }) => !linkedUrls.includes(files[0].url))
    .flatMap(({ files, time }) => [createNote(`Made earlier, at ${time}`), ...files.map(createFileRow)]);
  getElement("export-history").replaceChildren(...rows);
}

function createExportOption({ name, label, choices, count }) {
  if (choices) {
    const options = Object.entries(choices).map(([value, text]) => createElement("option", { value }, text));
    return createElement("label", {}, label, createElement("select", { name }, ...options));
  }
  if (count) {
    const properties = { name, type: "number", min: 1, max: 100, value: count, required: true };
    return createElement("label", {}, label, createElement("input", properties));
  }
  return createElement("label", { className: "check" }, createElement("input", { name, type: "checkbox" }), label);
}

function showExportOptions() {
  const { summary, options, hasScript } = EXPORT_OUTPUTS[getSelectedOutput()];
  getElement("export-options").replaceChildren(
    createNote(summary, ""),
    ...options.map(createExportOption),
    hasScript ? createButton("Read and edit the script", openScript) : "",
  );
  showSolutionSwitch();
  showExportResult();
}

// Repeats the side panel's checkbox, for an output that it affects.
function showSolutionSwitch() {
  const { solution } = sidePanel;
  const isRelevant = EXPORT_OUTPUTS[getSelectedOutput()].hasSolution && solution && !solution.isReplaced;
  getElement("export-solution").hidden = !isRelevant;
  getElement("export-solution").control.checked = Boolean(solution?.isIncluded);
}

function openScript() {
  exportDialog.close();
  selectSideTab("script");
  getElement("script-tab").focus();
}

function openRanges(shouldSuggest) {
  showExportResult();
  exportDialog.close();
  if (shouldSuggest) applySuggestedRanges("vary_suggestions");
  if (!form.revealField("vary")) showNotice("Select a clip, and give its numbers ranges under Versions.");
}

// Sets the options in `values` by name, and starts the export again.
function retryExport(values) {
  for (const [name, value] of Object.entries(values)) {
    const input = getElement("export-form").elements[name];
    input[input.type === "checkbox" ? "checked" : "value"] = value;
  }
  runExport();
}

// Returns the elements that offer a next step after a failure.
function createRemedy(remedy, output) {
  const createActions = (...buttons) => createElement("div", { className: "actions" }, ...buttons);
  const accent = { className: "accent" };
  if (remedy === "addRanges")
    return [
      createNote("This needs a range for at least one number, so that the numbers can change.", ""),
      createActions(
        output === "sliders" ? "" : createButton("Make one version", () => retryExport({ version_count: 1 })),
        createButton("Suggest ranges", () => openRanges(true), accent),
      ),
    ];
  const silentOptions = { voice: "none", has_burned_captions: true };
  const button = {
    editRanges: createButton("Go to the ranges", () => openRanges(false), accent),
    editScript: createButton("Go to the script", openScript, accent),
    omitVoice: createButton("Make it with captions and no voice", () => retryExport(silentOptions), accent),
  }[remedy];
  return button ? [createActions(button)] : [];
}

function createErrorRow(diagnostic) {
  const row = createNote(formatDiagnostic(diagnostic), "message");
  row.append(createFixButtons(diagnostic));
  // A fix edits the document, which outdates the errors.
  const clearErrors = ({ target }) =>
    target.closest("button") && showExportResult(createNote("That is changed. Press Make it again."));
  row.addEventListener("click", clearErrors, { capture: true });
  return row;
}

function createFileRow({ name, url, byteCount }) {
  const description = Object.entries(FILE_DESCRIPTIONS).find(([suffix]) => name.endsWith(suffix))?.[1];
  const size = byteCount < 1e6 ? `${Math.ceil(byteCount / 1e3)} kB` : `${(byteCount / 1e6).toFixed(1)} MB`;
  return createElement(
    "p",
    {},
    createElement("a", { href: url, download: name }, name),
    createElement("span", { className: "note" }, ` ${size}. ${description ?? ""}`),
  );
}

function showExportProgress({ stage, percent }) {
  getElement("export-stage").textContent = percent ? `${stage}: ${percent}%` : `${stage}…`;
  if (percent) getElement("export-bar").value = percent;
  else getElement("export-bar").removeAttribute("value");
  getElement("open-export").textContent = percent ? `Making… ${percent}%` : "Making…";
}

function setRunningExport(job) {
  runningExport = job;
  getElement("export-progress").hidden = !job;
  getElement("start-export").hidden = getElement("export-fields").disabled = Boolean(job);
  if (job) showExportProgress({ stage: "Starting" });
  else getElement("open-export").textContent = "Make…";
  getElement(job ? "cancel-export" : "start-export").focus();
}

function cancelExport() {
  runningExport.isCanceled = true;
  if (runningExport.jobId) callApi("cancel", { job_id: runningExport.jobId });
}

async function runExport() {
  if (runningExport) return;
  const [output, submittedState, job] = [getSelectedOutput(), editHistory.state, {}];
  const options = [...getElement("export-options").querySelectorAll("[name]")].map((input) => [
    input.name,
    input.type === "checkbox" ? input.checked : input.value,
  ]);
  const request = { ...buildDocumentRequest(), ...Object.fromEntries(options), output };
  showExportResult();
  setRunningExport(job);
  const response = await callApi("export", { ...request, stem: suggestFileStem() }, (message) => {
    job.jobId ??= message.jobId;
    if (message.jobId && job.isCanceled) cancelExport();
    if (message.stage) showExportProgress(message);
  });
  setRunningExport(null);
  if (job.isCanceled) return showExportResult(createNote("Canceled. Nothing was made."));
  const { files, warnings, remedy, diagnostics = [] } = response;
  if (files) {
    finishedExports.unshift({ files, time: new Date().toLocaleTimeString([], { timeStyle: "short" }) });
    const hasLaterEdits = submittedState !== editHistory.state;
    showExportResult(
      createNote(files.length > 1 ? "Done. Click each file to download it." : "Done. It is downloading.", ""),
      ...files.map(createFileRow),
      ...warnings.map((text) => createNote(text)),
      hasLaterEdits ? createNote("This does not have the edits that you made after you started it.") : "",
    );
    if (files.length === 1) getElement("export-result").querySelector("a").click();
  } else showExportResult(...diagnostics.map(createErrorRow), ...createRemedy(remedy, output));
  getElement("export-result").querySelector("a, .accent")?.focus();
  if (!exportDialog.open)
    showNotice(`${EXPORT_OUTPUTS[output].label}: ${files ? "ready" : "not made"}. Press Make to see it.`);
}

function openExportDialog() {
  showNotice("");
  showSolutionSwitch();
  // The files and errors of an earlier state of the document would be mistaken for current ones.
  if (stateAtClose && stateAtClose !== editHistory.state) showExportResult();
  exportDialog.showModal();
}

getElement("export-outputs").append(
  ...Object.entries(EXPORT_OUTPUTS).map(([value, { label }], index) =>
    createElement(
      "label",
      {},
      createElement("input", { type: "radio", name: "output", value, checked: !index }),
      label,
    ),
  ),
);
exportDialog.onclose = () => (stateAtClose = runningExport ? null : editHistory.state);
getElement("export-outputs").onchange = showExportOptions;
getElement("export-form").onsubmit = (event) => (event.preventDefault(), runExport());
getElement("export-solution").onchange = ({ target }) => editField({}, ["derive"], target.checked);
getElement("cancel-export").onclick = cancelExport;
getElement("close-export").onclick = () => exportDialog.close();
addEventListener("beforeunload", (event) => runningExport && !isSaving && event.preventDefault());
showExportOptions();
