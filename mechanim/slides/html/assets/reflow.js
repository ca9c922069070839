// The layout of the current slide on an upright phone, as far as reflow.css cannot express it.
// Below this width, a slide's smallest text of 18 points is under 16 px.
const reflowQuery = matchMedia("(orientation: portrait) and (max-width: 853px)");
const isReflowed = () => reflowQuery.matches && !isPresenter;
const isZoomed = () => visualViewport.scale > 1.05;
const MIN_SPLIT_ASPECT_RATIO = 1.3; // of a picture whose two parts are stacked
const LINE_BREAK_OPERATORS = /^[=≈<>≤≥+−-]$/;
const MIN_MATH_SIZE_PX = 16;

function reflowSlide(slide, step) {
  for (const svg of slide.querySelectorAll(".picture > svg")) splitWidePicture(svg);
  for (const line of slide.querySelectorAll("p > span:last-child")) wrapLine(line);
  getElement("viewer").scrollTop = 0;
  if (step) slide.querySelectorAll(".step")[step].scrollIntoView({ block: "nearest" });
}

// Breaks the formulas of `line` if it overflows. A term that is still too wide scrolls.
function wrapLine(line) {
  const isOverflowing = () => line.scrollWidth > line.clientWidth + 1;
  if (isOverflowing()) for (const math of line.querySelectorAll("math")) splitFormula(math);
  for (const row of line.querySelectorAll(":is(mfrac, msqrt) > mrow"))
    if (isOverflowing() && !row.querySelector("mfrac") && row.getBoundingClientRect().width > 0.6 * line.clientWidth)
      stackRow(row);
  if (isOverflowing())
    for (const math of line.querySelectorAll("math")) math.style.fontSize = `${MIN_MATH_SIZE_PX}px`;
  line.classList.toggle("scrollable", isOverflowing());
}

// Replaces `math` with one element for each term, since a browser breaks no line inside MathML.
function splitFormula(math) {
  let row = math;
  while (row.children.length === 1 && row.firstElementChild.matches("mrow, mstyle"))
    row = row.firstElementChild;
  const { color } = getComputedStyle(row);
  const terms = [];
  for (const child of [...row.children]) {
    const followsOperator = terms.at(-1)?.lastChild.localName === "mo" && terms.at(-1).children.length === 2;
    const isBreak = child.localName === "mo" && LINE_BREAK_OPERATORS.test(child.textContent);
    if (!terms.length || (isBreak && !followsOperator)) {
      const term = math.cloneNode();
      term.style.color = color;
      // An empty operand keeps the spacing of an infix operator.
      if (terms.length) term.append(document.createElementNS(math.namespaceURI, "mi"));
      terms.push(term);
    }
    terms.at(-1).append(child);
  }
  if (terms.length) math.replaceWith(...terms.flatMap((term) => [term, document.createElement("wbr")]));
}

// Sets `row`, a numerator, a denominator or a radicand, on two lines. It breaks near its center, before a
// sign or between two factors in parentheses.
function stackRow(row) {
  const createMathElement = (tag, ...children) => {
    const element = document.createElementNS(row.namespaceURI, tag);
    element.append(...children);
    return element;
  };
  while (row.children.length === 1 && row.firstElementChild.matches("mrow")) row = row.firstElementChild;
  const children = [...row.children];
  const { left, width } = row.getBoundingClientRect();
  const getDistance = (child) => Math.abs(child.getBoundingClientRect().left - left - width / 2);
  const isFactor = (child) => child.textContent.startsWith("(");
  const isBreak = (child, index) =>
    isFactor(child)
      ? children.slice(0, index).findLast(({ textContent }) => textContent)?.textContent.endsWith(")")
      : index && LINE_BREAK_OPERATORS.test(child.textContent);
  const [breakChild] = children.filter(isBreak).sort((first, second) => getDistance(first) - getDistance(second));
  if (!breakChild) return;
  const secondLine = children.splice(children.indexOf(breakChild));
  if (isFactor(breakChild)) secondLine.unshift(createMathElement("mo", "×"));
  const lines = [children, [createMathElement("mi"), ...secondLine]];
  const tableRows = lines.map((line) => createMathElement("mtr", createMathElement("mtd", ...line)));
  for (const tableRow of tableRows) tableRow.firstChild.style.padding = "0.1em 0";
  row.append(createMathElement("mtable", ...tableRows));
}

// Stacks the parts of a wide picture on either side of the vertical gap that is nearest to its center.
function splitWidePicture(svg) {
  const { width, height } = svg.viewBox.baseVal;
  if (width < MIN_SPLIT_ASPECT_RATIO * height) return;
  const toViewBox = svg.getScreenCTM().inverse();
  const boxes = [...svg.children]
    .map((group) => group.getBoundingClientRect())
    .filter((box) => box.width || box.height)
    .map(({ left, top, right, bottom }) => ({
      start: new DOMPoint(left, top).matrixTransform(toViewBox),
      end: new DOMPoint(right, bottom).matrixTransform(toViewBox),
    }));
  const [splitX] = boxes
    .map(({ start }) => start.x)
    .filter((x) => x > 0.15 * width && boxes.every(({ start, end }) => start.x >= x || end.x <= x))
    .sort((first, second) => Math.abs(first - width / 2) - Math.abs(second - width / 2));
  if (!splitX) return;
  const margin = 0.005 * width; // for the width of strokes
  const parts = [true, false].map((isLeft) => {
    const partBoxes = boxes.filter(({ start }) => start.x < splitX === isLeft);
    const [left, top] = ["x", "y"].map((axis) => Math.min(...partBoxes.map(({ start }) => start[axis])) - margin);
    const [right, bottom] = ["x", "y"].map((axis) => Math.max(...partBoxes.map(({ end }) => end[axis])) + margin);
    const part = svg.cloneNode(true);
    part.setAttribute("viewBox", `${left} ${top} ${right - left} ${bottom - top}`);
    part.style.aspectRatio = `${right - left} / ${bottom - top}`;
    if (!isLeft) part.setAttribute("aria-hidden", "true");
    return part;
  });
  svg.replaceWith(...parts);
}

function initializeReflow(onChange) {
  const updateClass = () => document.body.classList.toggle("is-reflowed", isReflowed());
  updateClass();
  reflowQuery.onchange = () => (updateClass(), onChange());
  visualViewport.onresize = () => document.body.classList.toggle("is-zoomed", isZoomed());
}
