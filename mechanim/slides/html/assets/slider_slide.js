// The slide with sliders. Its page runs in an iframe, so that its keys and swipes do not turn the slide.
const getSliderWindow = () => document.querySelector("#current-slide iframe")?.contentWindow;

async function mountSliderPage(container) {
  const bytes = Uint8Array.from(atob(await waitForMedia(container.dataset.sliders)), (text) => text.charCodeAt(0));
  const title = container.closest("section").ariaLabel;
  const iframe = createElement("iframe", { title, className: "full-size", sandbox: "allow-scripts" });
  iframe.style.cssText = "position: absolute; border: 0; z-index: 1";
  iframe.srcdoc = new TextDecoder().decode(bytes);
  container.replaceWith(iframe);
}

new MutationObserver(() => {
  const container = document.querySelector("#current-slide [data-sliders]");
  if (container) mountSliderPage(container).catch((error) => showTemporaryStatus(error.message));
}).observe(getElement("current-slide"), { childList: true });

addEventListener("message", ({ source, data }) => {
  if (!source || source !== getSliderWindow()) return;
  if (data.deckKey) {
    window.focus(); // the iframe may be about to be removed
    handleKey(data.deckKey, data.isRepeat);
  }
  // The audience's window and the presenter's show the same values.
  const otherWindow = isPresenter ? opener : presenterWindow;
  if (data.sliderState && otherWindow?.length) otherWindow[0].postMessage(data, "*");
});
