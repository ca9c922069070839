// The editor's state, a base text with a list of edits, and its undo history.
"use strict";

const isDeepEqual = (first, second) => JSON.stringify(first) === JSON.stringify(second);
const UNDO_COALESCE_MS = 1500; // edits of one field within this interval form one undo step

// Returns the path of the key at `path` after an edit, or null if the edit removes the key.
function remapPath(path, [editPath, value, action]) {
  const depth = editPath.length - 1;
  if (path.length <= depth || !isDeepEqual(path.slice(0, depth), editPath.slice(0, depth))) return path;
  const [segment, target] = [path[depth], editPath[depth]];
  const isRemoval = action === "set" && value === null;
  if (segment === target && (action === "rename" || action === "move")) return path.with(depth, value);
  if (segment === target && isRemoval) return path.length > editPath.length ? null : path;
  if (typeof segment !== "number") return path;
  const shiftedIndex = segment - ((isRemoval || action === "move") && segment > target);
  const insertionIndex = { insert: target, move: value }[action] ?? Infinity;
  return path.with(depth, shiftedIndex + (shiftedIndex >= insertionIndex));
}

// Returns an edit whose effect on paths is the inverse of the given edit's.
function invertPathChange([path, value, action]) {
  if (action === "rename" || action === "move") return [path.with(-1, value), path.at(-1), action];
  if (action === "insert") return [path, null, "set"];
  return [path, {}, value === null ? "insert" : "set"];
}

class EditHistory {
  constructor() {
    // `example` is the name of the example that `text` came from. `entryIndex` is the selected lecture entry.
    // `externalChangeCount` counts the changes merged from other programs.
    // `lastNumbers` has a [path, text] pair for each number that a "?" has replaced.
    // `pinnedPaths` has the path of each slider that projector mode shows.
    this.state = {
      text: "",
      edits: [],
      example: "",
      entryIndex: 0,
      externalChangeCount: 0,
      lastNumbers: [],
      pinnedPaths: [],
    };
    this.undoStack = [];
    this.redoStack = [];
    this.lastEdit = { path: null, time: 0 };
  }

  updateState(changes, isNewUndoStep = true) {
    if (isNewUndoStep) this.undoStack.push(this.state);
    this.state = { ...this.state, ...changes };
    this.redoStack = [];
    this.lastEdit = { path: null, time: 0 };
  }

  addEdit(path, value, action = "set", changes = {}) {
    const edits = [...this.state.edits];
    // Replace the key's previous edit, so that clearing and retyping a field keeps its position and comment.
    const isStructural = ([otherPath, otherValue, otherAction]) =>
      otherAction !== "set" ||
      typeof otherPath.at(-1) === "number" ||
      (otherValue !== null && typeof otherValue === "object" && !Array.isArray(otherValue));
    const overlapsPath = ([otherPath]) =>
      otherPath.every((segment, index) => index >= path.length || segment === path[index]);
    const newEdit = [path, value, action];
    const previousIndex = edits.findLastIndex(
      (item) => overlapsPath(item) || (isStructural(item) && item[0][0] === path[0]) || item[2] === "rename",
    );
    // A later edit of a sibling key may refer to the items of a list, so the list's edit must stay before it.
    const isListReferenced =
      Array.isArray(edits[previousIndex]?.[1]) &&
      edits.slice(previousIndex + 1).some(([otherPath]) => isDeepEqual(otherPath.slice(0, -1), path.slice(0, -1)));
    const replacesPrevious =
      previousIndex >= 0 &&
      !isListReferenced &&
      isDeepEqual(edits[previousIndex][0], path) &&
      value !== false &&
      !isStructural(edits[previousIndex]) &&
      !isStructural(newEdit);
    const [replacedEdit] = replacesPrevious ? edits.splice(previousIndex, 1) : [];
    // Disabling a table and enabling it again cancel out, so that its keys are kept.
    if (value !== null || replacedEdit?.[1] !== false) edits.push(newEdit);
    const shouldCoalesce =
      replacesPrevious &&
      isUnknown(value) === isUnknown(replacedEdit[1]) &&
      typeof value !== "boolean" &&
      isDeepEqual(path, this.lastEdit.path) &&
      Date.now() - this.lastEdit.time < UNDO_COALESCE_MS;
    const remapped = this.remapPaths((item) => remapPath(item, newEdit));
    this.updateState({ edits, ...remapped, ...changes }, !shouldCoalesce);
    this.lastEdit = { path, time: Date.now() };
  }

  // Returns `lastNumbers` with new paths. `mapPath` returns a path's new value, or null to drop its number.
  remapNumbers(mapPath) {
    return this.state.lastNumbers.map(([path, value]) => [mapPath(path), value]).filter(([path]) => path);
  }

  // Returns the state's fields that contain paths, with `mapPath` applied.
  remapPaths(mapPath) {
    const pinnedPaths = this.state.pinnedPaths.map(mapPath).filter(Boolean);
    return { lastNumbers: this.remapNumbers(mapPath), pinnedPaths };
  }

  // Pinning is no undo step, so it applies to the states of both stacks too.
  setPinned(path, isPinned) {
    for (const state of [this.state, ...this.undoStack, ...this.redoStack]) {
      const otherPaths = state.pinnedPaths.filter((otherPath) => !isDeepEqual(otherPath, path));
      state.pinnedPaths = isPinned ? [...otherPaths, path] : otherPaths;
    }
  }

  // Returns `pinnedPaths` as they are in the base text, before the edits.
  listUneditedPinnedPaths() {
    const revertEdit = (path, edit) => path && remapPath(path, invertPathChange(edit));
    return this.state.pinnedPaths.map((path) => this.state.edits.reduceRight(revertEdit, path)).filter(Boolean);
  }

  storeLastNumber(path, value) {
    const otherNumbers = this.remapNumbers((otherPath) => (isDeepEqual(otherPath, path) ? null : otherPath));
    this.state = { ...this.state, lastNumbers: [...otherNumbers, [path, value]] };
  }

  getLastNumber(path) {
    return this.state.lastNumbers.find(([otherPath]) => isDeepEqual(otherPath, path))?.[1];
  }

  popState(sourceStack, targetStack) {
    if (!sourceStack.length) return;
    targetStack.push(this.state);
    this.state = sourceStack.pop();
    this.lastEdit = { path: null, time: 0 };
  }

  undo = () => this.popState(this.undoStack, this.redoStack);
  redo = () => this.popState(this.redoStack, this.undoStack);
}
