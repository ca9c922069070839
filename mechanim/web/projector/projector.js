// Projector mode: its requests, its navigation between a lecture's entries, and its keyboard input.
"use strict";

const REFINE_DELAY_MS = 500; // between a draft and the request for its medium-quality copy

class Projector {
  constructor() {
    this.view = new VoteView();
    this.sliders = [];
    this.isActive = false;
    this.isAwaitingClip = false;
    getElement("projector-stage").onclick = getElement("projector-next").onclick = () => this.advance();
    getElement("previous-entry").onclick = () => this.moveEntry(-1);
    getElement("next-entry").onclick = () => this.moveEntry(1);
    getElement("close-projector").onclick = () => this.setActive(false);
    getElement("projector").addEventListener(
      "click",
      ({ detail, target }) => detail && target.closest("button")?.blur(),
    );
    addEventListener("fullscreenchange", () => document.fullscreenElement || this.setActive(false));
    addEventListener("keydown", (event) => this.isActive && this.handleKey(event), { capture: true });
  }

  setActive(isActive) {
    if (isActive === this.isActive) return;
    this.isActive = isActive;
    document.body.classList.toggle("projecting", isActive);
    getElement("projector").hidden = !isActive;
    this.clearEntry();
    if (isActive) {
      player.video?.pause();
      document.documentElement.requestFullscreen?.().catch(() => {});
    } else {
      player.play();
      if (document.fullscreenElement) document.exitFullscreen();
    }
    getElement(isActive ? "projector" : "open-projector").focus();
    refreshPage();
  }

  handleKey(event) {
    event.stopImmediatePropagation(); // the editor's shortcuts act on hidden elements
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [key, { target }] = [event.key?.toLowerCase(), event];
    const isPageKey = key === "pagedown" || key === "pageup";
    if (target.matches("[type=text]")) {
      if (isPageKey || key === "enter") target.blur(); // submits the text
      if (!isPageKey) return;
    }
    if (target.matches("[type=range]") && key.startsWith("arrow")) return;
    if (target.matches("button") && key === "enter") return;
    const keyBindings = [
      [[" ", "enter", "arrowright", "arrowdown", "pagedown"], () => this.advance()],
      [["arrowleft", "arrowup", "pageup"], () => this.view.goBack() || this.moveEntry(-1)],
      [["r"], () => this.view.clip && this.view.goToStep(0, false)],
      [["f", "escape"], () => this.setActive(false)],
      [["f5"], () => {}], // presentation remotes send F5, which would reload the page
    ];
    const [, action] = keyBindings.find(([keys]) => keys.includes(key)) ?? [];
    if (!action) return;
    event.preventDefault();
    if (!event.repeat) action();
  }

  advance() {
    if (!this.isAwaitingClip && !this.view.advance()) this.moveEntry(1);
  }

  moveEntry(offset) {
    const entryIndex = editHistory.state.entryIndex + offset;
    if (!entryNames || !(entryIndex in entryNames)) return;
    editHistory.state = { ...editHistory.state, entryIndex };
    this.clearEntry();
    this.reloadEntry();
  }

  clearEntry() {
    this.view.clearView();
    this.setSliders([]);
    this.showWarning([]);
  }

  setSliders(nodes) {
    this.sliders = nodes.map((node) => new ProjectorSlider(node, () => this.renderEntry(invalidateRequests())));
    getElement("projector-sliders").replaceChildren(...this.sliders.map(({ container }) => container));
  }

  // The class sees only a dot, whose tooltip has the messages of `diagnostics`.
  showWarning(diagnostics) {
    const title = diagnostics.map(({ message }) => message).join("\n");
    Object.assign(getElement("projector-warning"), { title, ariaLabel: title });
    getElement("projector-warning").classList.toggle("active", Boolean(title));
  }

  // Loads the sliders and the clip of the selected entry.
  async reloadEntry() {
    const requestVersion = invalidateRequests();
    this.isAwaitingClip = true;
    const response = await callApi("form", buildDocumentRequest());
    if (requestVersion !== stateVersion) return;
    if (response.form) {
      entryNames = response.entryNames ?? null;
      this.setSliders(selectProjectorNodes(response.form));
    }
    const { entryIndex } = editHistory.state;
    getElement("projector-entries").hidden = !entryNames;
    getElement("entry-counter").textContent = `${entryIndex + 1} / ${entryNames?.length}`;
    setEnabled("previous-entry", entryIndex > 0);
    setEnabled("next-entry", entryIndex + 1 < entryNames?.length);
    await this.renderEntry(requestVersion);
  }

  // Renders the entry with the sliders' pending values, which become edits only if the server accepts them.
  async renderEntry(requestVersion) {
    const pendingEdits = this.sliders
      .filter(({ pendingValue }) => pendingValue !== null)
      .map(({ path, pendingValue }) => [path, pendingValue, "set"]);
    this.isAwaitingClip = true;
    const response = await this.requestRender(requestVersion, "l", pendingEdits, (clip) => {
      for (const slider of this.sliders) slider.acceptValue();
      storeUnsavedEdits();
      this.isAwaitingClip = false;
      this.showWarning([]);
      // A problem with no vote waits at its start, so that the class can read it before the motion.
      const isHeld = Boolean(clip.statementHtml) && !clip.questionHtmls.length && !pendingEdits.length;
      this.view.showClip(clip, isHeld);
    });
    if (requestVersion !== stateVersion) return;
    this.isAwaitingClip = false;
    if (response.slideHtml) return this.view.showStaticSlide(response);
    if (response.diagnostics) {
      for (const slider of this.sliders) slider.revertValue();
      this.showWarning(response.diagnostics);
      // The refused request may have canceled the job of the last accepted values.
      if (!this.view.clip?.segments) {
        if (pendingEdits.length) return this.renderEntry(requestVersion);
        this.view.clip = null; // a still stays, and `advance` goes to the next entry
      }
    }
    await sleep(REFINE_DELAY_MS);
    if (requestVersion === stateVersion && this.view.clip && (response.segments || pendingEdits.length))
      await this.requestRender(requestVersion, "m", [], () => {});
  }

  // Passes the clip's text and first frame to `onClip`, and its segments to the view.
  async requestRender(requestVersion, quality, pendingEdits, onClip) {
    const request = buildDocumentRequest();
    const response = await callApi(
      "render",
      { ...request, edits: [...request.edits, ...pendingEdits], quality, is_projector: true },
      async (message) => {
        if (requestVersion !== stateVersion) return;
        if (message.still) onClip(message);
        if (message.segments) await this.view.setSegments(message.segments);
      },
    );
    if (response.segments || response.slideHtml || response.diagnostics) return response;
    // An incomplete response means that another job canceled this one, so retry after a random delay.
    await sleep(500 + 1500 * Math.random());
    if (requestVersion !== stateVersion) return response;
    return this.requestRender(requestVersion, quality, pendingEdits, onClip);
  }
}
