// The gallery dialog: the user's files and thumbnails of the examples, searchable and grouped by topic.
"use strict";

const SEARCH_STOP_WORDS = new Set("a an and at by from in is it of off on the to with".split(" "));
// Each entry has words of a textbook problem, and the equivalent words that the examples use.
const SEARCH_SYNONYMS = [
  [/^(thr[eo]w|toss|kick|fire[ds]?$|launch|projectile|shoot|shot)/, ["cannon"]],
  [/^(roof|building|tower|balcony|window|ledge)/, ["cliff"]],
  [/^(ramp|slope|hill|inclin)/, ["incline", "ramp", "slope"]],
  [/^(box|crate|sled|suitcase)/, ["crate", "block"]],
  [/^(string|cord|cable|wire|rope)/, ["rope", "cord", "cable", "string"]],
  [/^(elevator|lift)/, ["lift", "elevator"]],
  [/^(colli[ds]|crash)/, ["collision", "collide"]],
  [/^(satellite|planet|moon)/, ["orbit"]],
  [/^(seesaw|beam|board|scaffold)/, ["plank", "beam", "boom"]],
  [/^(truck|train|vehicle|bus$)/, ["car"]],
];

// Returns the examples that have any word of `query`, by descending relevance.
function rankExamples(examples, query) {
  const splitWords = (text) => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];
  const allWords = splitWords(query);
  const keywords = allWords.filter((word) => !SEARCH_STOP_WORDS.has(word));
  const prefixLists = (keywords.length ? keywords : allWords).map((word) => [
    word.replace(/(?<=.{4})(ing|ed|es|s)$/, ""),
    ...SEARCH_SYNONYMS.flatMap(([pattern, synonyms]) => (pattern.test(word) ? synonyms : [])),
  ]);
  const computeScore = ({ name, title = "", summary, topic, text = "" }) => {
    const fields = [name, `${title} ${summary}`, `${topic} ${text}`].map(splitWords); // by descending weight
    const fieldIndices = prefixLists.map((prefixes) =>
      fields.findIndex((words) => words.some((word) => prefixes.some((prefix) => word.startsWith(prefix)))),
    );
    return fieldIndices.reduce((score, index) => score + (index < 0 ? 0 : 5 - index), 0);
  };
  const scores = new Map(examples.map((example) => [example, computeScore(example)]));
  return examples.filter((example) => scores.get(example)).sort((first, second) => scores.get(second) - scores.get(first));
}

// Calls `onSelect` with the name of the chosen example. `isClipsOnly` hides the lectures, and makes a saved
// file an entry of the open lecture.
async function openGallery(onSelect, isClipsOnly) {
  const { examples = [], savedFiles = [] } = await callApi("examples");
  const emptyDocuments = [
    { name: "empty_clip", title: "A new problem", summary: "Put it together from parts, in any order." },
    { name: "empty_lecture", title: "A new lecture", summary: "Collect problems and slides." },
  ].map((example) => ({ ...example, topic: "start your own" }));
  const ownDocuments = savedFiles.map((savedFile) => ({ ...savedFile, topic: "your saved files" }));
  const isLecture = (example) =>
    example.isLecture || example.topic === "lectures" || example.name === "empty_lecture";
  const selectOwnDocument = (name) => (isClipsOnly ? addEntry({ use: name }) : openSavedFile(name));
  const listedExamples = [
    ...emptyDocuments,
    ...ownDocuments,
    ...examples.toSorted(
      (first, second) => isLecture(first) - isLecture(second) || first.topic.localeCompare(second.topic),
    ),
  ].filter((example) => !(isClipsOnly && isLecture(example)));
  const createCard = (example) => {
    const hasThumbnail = !isLecture(example) && examples.includes(example);
    const thumbnail = hasThumbnail
      ? createElement("img", { src: `web/gallery/${example.name}.webp`, alt: "", loading: "lazy" })
      : "";
    const selectCard = ownDocuments.includes(example) ? selectOwnDocument : onSelect;
    const onclick = () => (getElement("gallery").close(), selectCard(example.name));
    return createElement(
      "button",
      { value: example.name, onclick },
      thumbnail,
      createElement("b", {}, example.title ?? humanizeName(example.name)),
      createElement("span", {}, example.summary),
    );
  };
  getElement("search").oninput = () => {
    const query = getElement("search").value.trim();
    const matches = query ? rankExamples(listedExamples, query) : listedExamples;
    const groups = Map.groupBy(matches, ({ topic }) => (query ? "best matches first" : topic));
    const gridItems = [...groups].flatMap(([heading, group]) => [
      createElement("h2", {}, humanizeName(heading)),
      ...group.map(createCard),
    ]);
    getElement("gallery-grid").replaceChildren(
      ...(matches.length ? gridItems : [createElement("h2", {}, "No example has those words.")]),
    );
  };
  getElement("search").value = "";
  getElement("search").oninput();
  getElement("close-gallery").onclick = () => getElement("gallery").close();
  getElement("gallery").showModal();
}
