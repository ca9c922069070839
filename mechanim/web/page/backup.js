// Storage of unsaved edits: in sessionStorage for a reload, and in localStorage for a closed tab or a crash.
"use strict";

// Records outlive an upgrade in users' browsers, so their field names are fixed and are mapped here.
function encodeRecord(fileText, state, conflicts) {
  const { entryIndex, externalChangeCount, ...otherFields } = state;
  return {
    text: fileText,
    now: { ...otherFields, entry: entryIndex, outside: externalChangeCount },
    conflicts: conflicts.map(({ message, text, acceptedEdits, conflictingEdits }) => ({
      message,
      text,
      kept: acceptedEdits,
      clashes: conflictingEdits,
    })),
  };
}

function decodeRecord({ text, now: { entry = 0, outside = 0, ...otherFields }, conflicts = [] }) {
  return {
    fileText: text,
    state: { ...otherFields, entryIndex: entry, externalChangeCount: outside },
    conflicts: conflicts.map(({ message, text, kept, clashes }) => ({
      message,
      text,
      acceptedEdits: kept,
      conflictingEdits: clashes,
    })),
  };
}

class Backup {
  constructor() {
    this.keyPrefix = location.pathname;
    // A new tab resumes from the newest record of this file.
    const newestKey = Object.keys(localStorage)
      .filter((key) => key.startsWith(this.keyPrefix))
      .sort()
      .at(-1);
    const session = JSON.parse(sessionStorage.getItem(this.keyPrefix));
    this.key = session?.key ?? newestKey ?? this.createKey();
    this.record = session ? session.record : JSON.parse(localStorage.getItem(this.key));
    // If another tab writes to this tab's key, this tab switches to a new key.
    addEventListener("storage", ({ key }) => key === this.key && this.forkRecord());
    if (localStorage.getItem(this.key) !== this.serializeRecord()) this.forkRecord();
  }

  createKey() {
    return `${this.keyPrefix}${Date.now()}-${crypto.randomUUID()}`;
  }

  // Stores later records under the page's new address, after the file has been saved under another name.
  moveToLocation() {
    this.keyPrefix = location.pathname;
    this.forkRecord();
  }

  serializeRecord() {
    return this.record && JSON.stringify(this.record);
  }

  forkRecord() {
    this.key = this.createKey();
    this.storeRecord(this.record);
  }

  // `record` is null if there are no unsaved edits.
  storeRecord(record) {
    this.record = record;
    sessionStorage.setItem(this.keyPrefix, JSON.stringify({ key: this.key, record }));
    if (record) localStorage.setItem(this.key, this.serializeRecord());
    else localStorage.removeItem(this.key);
  }
}
