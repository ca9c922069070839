// The outputs that the Make dialog offers. An option's `name` is a field of the server's ExportRequest.
"use strict";

const EXPORT_OUTPUTS = {
  deck: {
    label: "Slides",
    summary: "A deck with the problem, its questions, the motion and the solution.",
    hasSolution: true,
    options: [
      { name: "deck_format", label: "Format", choices: { pptx: "PowerPoint", html: "Web page" } },
      { name: "is_for_students", label: "Leave out my speaker notes, for students" },
    ],
  },
  worksheet: {
    label: "Worksheet and key",
    summary: "Two PDF files to print. Each version has its own numbers, and the key has all their answers.",
    hasSolution: true,
    options: [{ name: "version_count", label: "Versions", count: 1 }],
  },
  video: {
    label: "Narrated video",
    summary: "A worked example to watch at home, with its captions and its transcript.",
    hasScript: true,
    options: [
      {
        name: "voice",
        label: "Voice",
        choices: { default: "American woman", john: "American man", cori: "British woman", none: "No voice" },
      },
      {
        name: "quality",
        label: "Size",
        choices: { m: "720p", h: "1080p, which takes longer", l: "480p, for a quick draft" },
      },
      { name: "has_burned_captions", label: "Put the captions into the picture" },
    ],
  },
  quiz: {
    label: "Quiz",
    summary: "Questions that your course's site grades, with different numbers for each student.",
    hasSolution: true,
    options: [
      { name: "platform", label: "For", choices: { canvas: "Canvas", moodle: "Moodle" } },
      { name: "version_count", label: "Versions", count: 10 },
    ],
  },
  sliders: {
    label: "Slider page",
    summary: "A web page on which students change the numbers, and see what happens.",
    options: [],
  },
  clip: {
    label: "The motion only",
    summary: "The clip that is playing now, as a silent video.",
    options: [{ name: "quality", label: "Size", choices: { h: "1080p", m: "720p", l: "480p" } }],
  },
  source: {
    label: "A copy of the file",
    summary: "The problem itself, which a colleague can open in mechanim.",
    options: [],
  },
};

// What to do with an exported file, by the end of its name. The first match applies.
const FILE_DESCRIPTIONS = {
  "-answers.pdf": "The key.",
  ".pdf": "The worksheet.",
  ".vtt": "The captions. Upload them with the video.",
  ".txt": "The transcript.",
  "-canvas.zip": "In Canvas, choose Settings › Import Course Content › QTI .zip file.",
  "-moodle.xml": "In Moodle, choose Question bank › Import › Moodle XML format.",
};
