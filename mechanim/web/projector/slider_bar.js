// The sliders under the picture in projector mode.
"use strict";

const DEFAULT_SLIDER_COUNT = 3;

// Returns the pinned nodes, or else the first numbers that the file sets. An unknown has no slider.
function selectProjectorNodes(nodes) {
  const sliderNodes = flattenNodes(nodes).filter(({ slider }) => slider);
  const pinnedNodes = sliderNodes.filter(isPinned);
  if (pinnedNodes.length) return pinnedNodes;
  return sliderNodes
    .filter(({ rawValue, path }) => rawValue != null && ["given", "physics"].includes(path[0]))
    .slice(0, DEFAULT_SLIDER_COUNT);
}

class ProjectorSlider {
  // `onChange` is called when `pendingValue` is set to a value that the server has yet to accept.
  constructor(node, onChange) {
    const { value, unit, ...range } = node.slider;
    const names = node.path.slice(1).filter((segment) => typeof segment === "string");
    const label = node.path[0] === "given" ? node.path[1] : humanizeName(names.join(" "));
    const formatNumber = (number) => `${formatValue(number)} ${unit}`.trim();
    this.path = getFullPath(node, node.path);
    this.pendingValue = null;
    this.acceptedText = node.rawValue == null ? formatNumber(value) : String(node.rawValue);
    this.acceptedPosition = value;
    this.rangeInput = createElement("input", { type: "range", ...range, "aria-label": `${label} slider` });
    this.textInput = createTextInput(() => {}, { id: `projector:${node.key}` });
    const submitText = () => {
      this.pendingValue = parseRawValue(this.textInput.value);
      if (this.pendingValue === null || isUnknown(this.pendingValue)) this.revertValue();
      else onChange();
    };
    this.rangeInput.oninput = () => {
      this.textInput.value = formatNumber(this.rangeInput.valueAsNumber);
      submitText();
    };
    // Without the focus, the arrow keys advance the clip and do not move the slider.
    this.rangeInput.onpointerup = () => this.rangeInput.blur();
    this.textInput.onchange = () => {
      const text = this.textInput.value.trim();
      const number = parseRawValue(text.endsWith(unit) ? text.slice(0, text.length - unit.length) : text);
      if (number !== null && Number.isFinite(Number(number))) {
        this.rangeInput.value = number;
        this.textInput.value = `${number} ${unit}`.trim();
      }
      submitText();
    };
    this.container = createElement(
      "div",
      {},
      createElement("label", { htmlFor: this.textInput.id }, label),
      this.rangeInput,
      this.textInput,
      unit || /[^\d\s.,+−-]/.test(this.acceptedText) ? "" : (node.unit ?? ""),
    );
    this.revertValue();
  }

  acceptValue() {
    if (this.pendingValue === null) return;
    editHistory.addEdit(this.path, this.pendingValue);
    [this.acceptedText, this.acceptedPosition] = [String(this.pendingValue), this.rangeInput.value];
    this.pendingValue = null;
  }

  revertValue() {
    this.pendingValue = null;
    this.textInput.value = this.acceptedText;
    this.rangeInput.value = this.acceptedPosition;
  }
}
