// Requests to the preview's server.
"use strict";

// Posts `request` to `route`, awaits `onMessage` for each JSON line of the response, and returns them merged.
async function callApi(route, request = {}, onMessage = () => {}) {
  try {
    const response = await fetch(`api/${route}`, { method: "POST", body: JSON.stringify(request) });
    if (!response.ok) return { diagnostics: [{ key: "", message: await response.text() }] };
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    const messages = [];
    let partialLine = "";
    for (let chunk; !(chunk = await reader.read()).done;) {
      const lines = chunk.value.split("\n");
      lines[0] = partialLine + lines[0];
      partialLine = lines.pop();
      for (const line of lines) await onMessage((messages[messages.length] = JSON.parse(line)));
    }
    return Object.assign({}, ...messages);
  } catch {
    return {
      diagnostics: [
        {
          key: "",
          message: "The preview has stopped. Run mechanim preview again, and this page reconnects.",
        },
      ],
    };
  }
}
