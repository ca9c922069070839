// The page's one message: the notice of the latest action, or else a conflict, or else the file's errors.
"use strict";

const NOTICE_TIMEOUT_MS = 6000; // applies only while the notice covers another message
let noticeContext = { state: null, timer: 0 };
let previousErrorKey = "[]";

function showNotice(text) {
  clearTimeout(noticeContext.timer);
  getElement("notice").textContent = text;
  const revealCoveredMessage = () =>
    document.querySelector("#conflicts > *, #diagnostics > *") && showNotice("");
  noticeContext = {
    state: editHistory.state,
    timer: text && setTimeout(revealCoveredMessage, NOTICE_TIMEOUT_MS),
  };
}

// Removes the notice if the document has changed since, or if `diagnostics` has new errors.
function expireNotice(diagnostics) {
  const errorKey = diagnostics ? JSON.stringify(diagnostics) : previousErrorKey;
  if (noticeContext.state !== editHistory.state || (diagnostics?.length && errorKey !== previousErrorKey))
    showNotice("");
  previousErrorKey = errorKey;
}

getElement("notice").onclick = () => getSelection().isCollapsed && showNotice("");
