// The sliders that have a star. The editor's state holds their paths in the file, so they follow each edit.
"use strict";

const getPinnedStorageKey = () => `pinned:${location.pathname}`; // "Save as" changes the path

const loadPinnedPaths = () => JSON.parse(localStorage.getItem(getPinnedStorageKey())) ?? [];
const storePinnedPaths = () =>
  editHistory.state.pinnedPaths.length
    ? localStorage.setItem(getPinnedStorageKey(), JSON.stringify(editHistory.state.pinnedPaths))
    : localStorage.removeItem(getPinnedStorageKey());
const isPinned = (node) =>
  editHistory.state.pinnedPaths.some((path) => isDeepEqual(path, getFullPath(node, node.path)));

function togglePinned(node) {
  editHistory.setPinned(getFullPath(node, node.path), !isPinned(node));
  storePinnedPaths();
}
