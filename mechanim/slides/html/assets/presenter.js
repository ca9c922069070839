// The presenter window: the same page, which sends commands to the audience window and mirrors its state.
// The windows use postMessage, because two file: URLs are cross-origin.
const isPresenter = location.hash === "#presenter";
let presenterWindow = null;

function openPresenter() {
  if (presenterWindow && !presenterWindow.closed) return presenterWindow.focus();
  presenterWindow = open(`${location.href.split("#")[0]}#presenter`, "_blank", "popup,width=1100,height=650");
  if (!presenterWindow) showTemporaryStatus(translations["Allow this page to open a window."]);
}

function listenToPresenter(onCommand, getState) {
  addEventListener("message", ({ source, data }) => {
    if (source?.opener !== window) return;
    presenterWindow = source; // reconnects after a reload of this window
    if (data.command) onCommand(data.command, data.value);
    presenterWindow.postMessage(getState(), "*");
  });
}

function initializePresenter(onState) {
  let startTime = Date.now();
  const elapsedButton = createElement("button", { id: "elapsed", onclick: () => (startTime = Date.now()) });
  const timeOfDay = createElement("span", { id: "time" });
  document.body.classList.add("presenter");
  document.title = `${translations.Presenter} – ${document.title}`;
  getElement("presenter-panel").hidden = false;
  getElement("presenter-panel").append(
    createElement("div", { id: "timers" }, elapsedButton, timeOfDay),
    createElement("h2", {}, translations.Next),
    createElement("div", { id: "next-slide" }),
    createElement("h2", {}, translations.Notes),
    createElement("div", { id: "notes" }),
    createElement("p", { id: "description" }),
  );
  addEventListener("message", ({ source, data }) => source === opener && onState(data));
  const updateTimers = () => {
    const seconds = Math.floor((Date.now() - startTime) / 1000);
    elapsedButton.textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    timeOfDay.textContent = new Date().toLocaleTimeString([], { timeStyle: "short" });
    opener?.postMessage({}, "*");
  };
  updateTimers();
  setInterval(updateTimers, 250);
}

function updatePresenterPanel(index, step) {
  const nextPosition = step + 1 < getStepCount(index) ? [index, step + 1] : [index + 1, 0];
  getElement("next-slide").replaceChildren(
    slides[nextPosition[0]] ? cloneSlide(...nextPosition).clone : translations.End,
  );
  const template = slides[index].querySelector("template.notes");
  getElement("notes").replaceChildren(template ? document.importNode(template.content, true) : "");
  getElement("description").textContent = slides[index].querySelector("img")?.alt ?? "";
}
